// The names under which enumerations appear in reports and on the command line.
#pragma once

#include <array>
#include <string>

#include "core/base/json.hpp"
#include "core/base/spelling.hpp"

namespace gpuqual {

// `names` follows the order of the enumerators. An unknown name is an error, never a default.
template <class Enum, size_t N>
Enum parse_name(const std::array<const char*, N>& names, const std::string& name,
                const char* what) {
  const std::vector<std::string> choices(names.begin(), names.end());
  return static_cast<Enum>(index_of_name(what, name, choices));
}

}  // namespace gpuqual

// Defines what GPUQUAL_DECLARE_ENUM declares.
// NOLINTBEGIN(bugprone-macro-parentheses): Enum is a type.
#define GPUQUAL_ENUM_NAMES(Enum, what, ...)                                                     \
  constexpr std::array kNamesOf##Enum = {__VA_ARGS__};                                          \
  const char* to_string(Enum object) { return kNamesOf##Enum.at(static_cast<size_t>(object)); } \
  void to_json(Json& json, const Enum& object) { json = to_string(object); }                    \
  void from_json(const Json& json, Enum& object) {                                              \
    object = parse_name<Enum>(kNamesOf##Enum, json.get<std::string>(), what);                   \
  }
// NOLINTEND(bugprone-macro-parentheses)
