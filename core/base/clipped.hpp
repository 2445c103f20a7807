// Cutting UTF-8 text of any length, never inside a character.
#pragma once

#include <string>
#include <string_view>

namespace gpuqual {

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
