// Small text helpers, and the escaping that keeps text from logs and devices harmless.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "core/base/lists.hpp"

namespace gpuqual {

std::string lower_case(std::string_view text);
std::string upper_case(std::string_view text);
std::string trimmed(std::string_view text);
std::string first_line(std::string_view text);

// The non-empty pieces of `text` between any of the `separators`.
std::vector<std::string> split(std::string_view text, std::string_view separators);

template <class Items, class ToText>
std::vector<std::string> texts_of(const Items& items, const ToText& to_text) {
  return list_of<std::string>(items, to_text);
}

std::string join(const std::vector<std::string>& parts, std::string_view separator = ", ");

// "a, b and 3 more"
std::string join_at_most(const std::vector<std::string>& parts, size_t limit);

// "1 check", "2 checks"
std::string counted(size_t count, std::string_view noun);

// "402.1", "1638"
std::string figure_text(double value);

constexpr std::string_view kReplacementCharacter = "\ufffd";

// A byte that is not UTF-8 becomes the replacement character.
std::string valid_utf8(std::string_view text);
// Like valid_utf8, and every control character but newline and tab is replaced too.
std::string printable(std::string_view text);

std::string xml_escaped(std::string_view text);

// A command line that a POSIX shell splits into exactly these words.
std::string shell_command(const std::vector<std::string>& words);

// Decimal, or hexadecimal after 0x.
std::optional<uint64_t> parse_number(std::string_view text);
// For counts and sizes, which are signed: none if the number would turn negative, and so look low.
std::optional<int64_t> parse_count(std::string_view text);

// As much of its start as fits in `bytes`.
inline std::string_view whole_characters(std::string_view text, size_t bytes) {
  if (text.size() <= bytes) return text;
  // No character has more than three bytes after its first; a longer run of them is damage.
  for (int back = 0; back < 3 && bytes > 0 && (text[bytes] & 0xc0) == 0x80; ++back) --bytes;
  return text.substr(0, bytes);
}

// The same, with a mark if something is cut off.
inline std::string clipped(std::string_view text, size_t bytes) {
  return std::string(whole_characters(text, bytes)) + (text.size() > bytes ? "…" : "");
}

}  // namespace gpuqual
