// CMake's regular expressions, as ctest holds a test's output to them.
#pragma once

#include <optional>
#include <string>
#include <vector>

namespace gpuqual {

// The first of `patterns` that occurs in `output`. A malformed one occurs nowhere, as in ctest.
std::optional<std::string> first_cmake_match(const std::vector<std::string>& patterns,
                                             const std::string& output);

}  // namespace gpuqual
