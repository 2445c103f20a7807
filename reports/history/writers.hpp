// The formats of a history's answer. The text and the page are bounded; the JSON has everything.
#pragma once

#include <ostream>
#include <string>

#include "core/judge/history/answer.hpp"

namespace gpuqual::history {

void write_text(const Answer& answer, std::ostream& out);
void write_json(const Answer& answer, std::ostream& out);
void write_page(const Answer& answer, std::ostream& out);

// "n01, slot 3 (0000:43:00.0): 12 runs, 2026-01-01 to 2026-01-12"
std::string visit_text(const Visit& visit);

}  // namespace gpuqual::history
