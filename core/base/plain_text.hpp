// Turns text as terminals, browsers and other encodings leave it into plain UTF-8.
#pragma once

#include <string>
#include <string_view>

namespace gpuqual {

// Whether the text is all printable ASCII, as nearly every log line is.
bool is_plain(std::string_view text);

// Drops escape sequences, NULs and byte-order marks, and turns tabs, no-break spaces and curly
// apostrophes into their plain forms.
void strip_decoration(std::string_view line, std::string& plain);

// A line as it was before a console showed it: without escape sequences, and without the time that
// Jenkins puts before it.
std::string without_console_marks(std::string_view line);

// Writes UTF-16 or UTF-32 units as UTF-8.
class Utf8Writer {
 public:
  void append(char32_t unit, std::string& text);

 private:
  char32_t high_surrogate_ = 0;
};

// Turns a file's blocks into UTF-8. The first shows the encoding, and loses its byte-order mark.
// All but the last must be a multiple of four bytes long.
class TextDecoder {
 public:
  // The text is valid until the next call, and for as long as `block` is.
  std::string_view decode(std::string_view block);

 private:
  void detect_encoding(std::string_view head);
  std::string_view narrowed(std::string_view block);

  size_t unit_bytes_ = 0;  // 1, 2 for UTF-16, 4 for UTF-32; 0 before the first block
  bool big_endian_ = false;
  Utf8Writer utf8_;
  std::string decoded_;
};

}  // namespace gpuqual
