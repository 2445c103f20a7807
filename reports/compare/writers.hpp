// The formats of a comparison. The text and the page are bounded in size; the JSON has everything.
#pragma once

#include <ostream>

#include "core/judge/compare/comparison.hpp"

namespace gpuqual {

void write_comparison_text(const RunComparison& comparison, std::ostream& out);
void write_comparison_json(const RunComparison& comparison, std::ostream& out);
void write_comparison_page(const RunComparison& comparison, std::ostream& out);

}  // namespace gpuqual
