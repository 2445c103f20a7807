// What the feeders of the parsers share.
#pragma once

#include <optional>
#include <stdexcept>
#include <string>
#include <vector>

#include "tests/support/scratch.hpp"

namespace gpuqual::test {

using Samples = std::vector<std::string>;

inline void must(bool holds, const char* promise) {
  if (!holds) throw std::logic_error(std::string("broken: ") + promise);
}

// An error of any other kind, such as out_of_range, would tell the user nothing.
template <class Refusal = std::runtime_error, class Parse>
auto unless_refused(Parse parse) -> std::optional<decltype(parse())> {
  try {
    return parse();
  } catch (const Refusal& refusal) {
    must(*refusal.what() != '\0', "a refusal names its cause");
    return std::nullopt;
  }
}

inline const Scratch& workplace() {
  static const Scratch kFolder;
  return kFolder;
}

inline std::string stored(const std::string& name, const std::string& bytes) {
  workplace().write(name, bytes);
  return workplace() / name;
}

}  // namespace gpuqual::test
