// Damage that often leaves a text's syntax whole, and so reaches the code behind the parser.
#pragma once

#include <random>
#include <string>

namespace gpuqual::test {

// One change: an extreme number, an odd string, a lost or repeated line, or a few bad bytes.
std::string damaged(std::string text, std::mt19937& random);

}  // namespace gpuqual::test
