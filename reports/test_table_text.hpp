// The tests by condition, for the console.
#pragma once

#include <string>

#include "core/judge/run.hpp"

namespace gpuqual {

// Empty for a run without such tests.
std::string test_table_text(const Run& run);

}  // namespace gpuqual
