// JSON conventions shared by every format: ordered keys, null for an empty optional, safe text.
#pragma once

#include <array>
#include <cmath>
#include <concepts>
#include <limits>
#include <nlohmann/json.hpp>
#include <optional>
#include <stdexcept>
#include <string>
#include <string_view>
#include <utility>
#include <variant>

#include "core/base/json_fwd.hpp"

namespace nlohmann {

template <class T>
struct adl_serializer<std::optional<T>> {
  static void to_json(ordered_json& json, const std::optional<T>& value) {
    json = value ? ordered_json(*value) : ordered_json(nullptr);
  }
  static void from_json(const ordered_json& json, std::optional<T>& value) {
    value = json.is_null() ? std::nullopt : std::optional<T>(json.get<T>());
  }
};

// The library would let a number that is too large wrap around, into another GPU's for example.
template <std::integral T>
struct adl_serializer<T, std::enable_if_t<(sizeof(T) > 1)>> {
  template <class AnyJson>
  static void to_json(AnyJson& json, T value) {
    nlohmann::to_json(json, value);
  }
  static void from_json(const ordered_json& json, T& value) {
    if (!fits(json)) throw std::invalid_argument("the number " + json.dump() + " is out of range");
    nlohmann::from_json(json, value);
  }

 private:
  static bool fits(const ordered_json& json) {
    if (const auto* whole = json.get_ptr<const uint64_t*>()) return std::in_range<T>(*whole);
    if (const auto* whole = json.get_ptr<const int64_t*>()) return std::in_range<T>(*whole);
    const auto* real = json.get_ptr<const double*>();
    return real == nullptr || (*real >= static_cast<double>(std::numeric_limits<T>::min()) &&
                               *real < std::ldexp(1.0, std::numeric_limits<T>::digits));
  }
};

}  // namespace nlohmann

namespace gpuqual {

// Logs and devices can supply any bytes; what is not UTF-8 becomes U+FFFD.
inline std::string dump(const Json& json, int indent = -1) {
  return json.dump(indent, ' ', false, Json::error_handler_t::replace);
}

// The alternative with this index, as made by default. Throws if there is none.
template <class Variant>
Variant variant_at(size_t index) {
  return [&]<size_t... Index>(std::index_sequence<Index...>) {
    return std::array{Variant(std::in_place_index<Index>)...}.at(index);
  }
  (std::make_index_sequence<std::variant_size_v<Variant>>());
}

// Leaves the default in place where the key is absent, so that older files stay readable.
template <class T>
void read_field(const Json& json, const char* key, T& value) {
  if (const auto found = json.find(key); found != json.end()) found->get_to(value);
}

// The library copies and prints by recursion, so deep nesting would overflow the stack.
constexpr int kDeepestJson = 100;

// A discarded value if the text is not JSON. Throws std::invalid_argument if it nests too deeply.
Json parse_bounded(std::string_view text);

}  // namespace gpuqual

#define GPUQUAL_WRITE_FIELD(field) json[#field] = object.field;
#define GPUQUAL_READ_FIELD(field) ::gpuqual::read_field(json, #field, object.field);

// Defines to_json and from_json for a struct whose keys are the names of its fields.
// NOLINTBEGIN(bugprone-macro-parentheses): Type is a type.
#define GPUQUAL_JSON_FIELDS(Type, ...)                                          \
  void to_json(::gpuqual::Json& json, const Type& object) {                     \
    NLOHMANN_JSON_EXPAND(NLOHMANN_JSON_PASTE(GPUQUAL_WRITE_FIELD, __VA_ARGS__)) \
  }                                                                             \
  void from_json(const ::gpuqual::Json& json, Type& object) {                   \
    NLOHMANN_JSON_EXPAND(NLOHMANN_JSON_PASTE(GPUQUAL_READ_FIELD, __VA_ARGS__))  \
  }
// NOLINTEND(bugprone-macro-parentheses)
