
#include "core/base/json.hpp"

#include <fmt/format.h>

namespace gpuqual {
namespace {

bool nests_too_deeply(std::string_view text) {
  int depth = 0;
  bool in_string = false;
  for (size_t at = 0; at < text.size() && depth <= kDeepestJson; ++at) {
    const char letter = text[at];
    if (letter == '"') in_string = !in_string;
    if (in_string && letter == '\\') ++at;
    if (!in_string && (letter == '[' || letter == '{')) ++depth;
    if (!in_string && (letter == ']' || letter == '}')) --depth;
  }
  return depth > kDeepestJson;
}

}  // namespace

Json parse_bounded(std::string_view text) {
  if (nests_too_deeply(text)) {
    throw std::invalid_argument(
        fmt::format("it nests deeper than the limit of {} levels", kDeepestJson));
  }
  // The library would stop at a NUL, and pass over the rest in silence.
  if (text.find('\0') != text.npos) text = {};
  return Json::parse(text, nullptr, /*allow_exceptions=*/false);
}

}  // namespace gpuqual
