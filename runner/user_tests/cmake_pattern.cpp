#include "runner/user_tests/cmake_pattern.hpp"

#include <fmt/format.h>
#include <re2/re2.h>

#include <string_view>

namespace gpuqual {
namespace {

std::string re2_byte(char letter) {
  return fmt::format("\\x{:02x}", static_cast<unsigned char>(letter));
}

// CMake has no {n}, \d or [:alpha:], and within brackets a backslash stands for itself.
std::string in_re2_dialect(const std::string& pattern) {
  constexpr std::string_view kOperators = "^$.*+?|()";
  std::string text;
  for (size_t i = 0; i < pattern.size(); ++i) {
    if (pattern[i] == '\\' && i + 1 < pattern.size()) {
      text += re2_byte(pattern[++i]);
    } else if (pattern[i] == '[') {
      text += '[';
      ++i;
      if (i < pattern.size() && pattern[i] == '^') text += pattern[i++];
      for (const size_t first = i; i < pattern.size() && (pattern[i] != ']' || i == first); ++i) {
        text += pattern[i] == '-' ? "-" : re2_byte(pattern[i]);
      }
      if (i < pattern.size()) text += ']';
    } else if (kOperators.find(pattern[i]) != std::string_view::npos) {
      text += pattern[i];
    } else {
      text += re2_byte(pattern[i]);
    }
  }
  return text;
}

}  // namespace

std::optional<std::string> first_cmake_match(const std::vector<std::string>& patterns,
                                             const std::string& output) {
  RE2::Options options(RE2::Latin1);
  options.set_dot_nl(true);
  options.set_log_errors(false);
  for (const std::string& pattern : patterns) {
    if (RE2::PartialMatch(output, RE2(in_re2_dialect(pattern), options))) return pattern;
  }
  return std::nullopt;
}

}  // namespace gpuqual
