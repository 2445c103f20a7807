// The names under which enumerations appear in reports and on the command line.
#pragma once

#include <algorithm>
#include <array>
#include <cctype>
#include <stdexcept>
#include <string>
#include <string_view>

#include "core/base/json.hpp"

namespace gpuqual {

// `names` follows the order of the enumerators. An unknown name is an error, never a default.
template <class Enum, size_t N>
Enum parse_name(const std::array<const char*, N>& names, std::string_view name, const char* what) {
  const auto same_letter = [](unsigned char a, unsigned char b) { return std::tolower(a) == b; };
  std::string choices;
  for (size_t i = 0; i < N; ++i) {
    const std::string_view candidate = names[i];
    if (std::equal(name.begin(), name.end(), candidate.begin(), candidate.end(), same_letter)) {
      return static_cast<Enum>(i);
    }
    choices += (i == 0 ? "" : ", ") + std::string(candidate);
  }
  throw std::invalid_argument("unknown " + std::string(what) + " '" + std::string(name) +
                              "'; choose from " + choices);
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
