// Lets a header offer JSON conversion without the cost of including the JSON library.
#pragma once

#include <nlohmann/json_fwd.hpp>

namespace gpuqual {
using Json = nlohmann::ordered_json;
}

// NOLINTBEGIN(bugprone-macro-parentheses): Type is a type.
#define GPUQUAL_DECLARE_JSON(Type)                         \
  void to_json(::gpuqual::Json& json, const Type& object); \
  void from_json(const ::gpuqual::Json& json, Type& object)

#define GPUQUAL_DECLARE_ENUM(Type)    \
  const char* to_string(Type object); \
  GPUQUAL_DECLARE_JSON(Type)
// NOLINTEND(bugprone-macro-parentheses)
