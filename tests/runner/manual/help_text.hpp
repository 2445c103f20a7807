// Reading what --help and the manual say.
#pragma once

#include <regex>

#include "tests/support/program.hpp"

namespace gpuqual::test {

// The first group of each match.
inline Words captures(const std::string& text, const std::string& pattern) {
  const std::regex expression(pattern);
  return {std::sregex_token_iterator(text.begin(), text.end(), expression, 1),
          std::sregex_token_iterator()};
}

inline Words commands_in_help() {
  const std::string help = gpuqual({"--help"}).output;
  return captures(help.substr(0, help.find("Examples:")), R"(\n  ([a-z][a-z-]+)\s)");
}

}  // namespace gpuqual::test
