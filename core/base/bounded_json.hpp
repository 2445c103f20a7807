// JSON from a file or from another process.
#pragma once

#include <string_view>

#include "core/base/json_fwd.hpp"

namespace gpuqual {

// The library copies and prints by recursion, so deep nesting would overflow the stack.
constexpr int kDeepestJson = 100;

// A discarded value if the text is not JSON. Throws std::invalid_argument if it nests too deeply.
Json parse_bounded(std::string_view text);

}  // namespace gpuqual
