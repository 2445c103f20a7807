// Turns text as terminals, browsers and other encodings leave it into plain UTF-8.
#include "core/base/plain_text.hpp"

#include <algorithm>
#include <cstdint>
#include <utility>

namespace gpuqual {
namespace {

using namespace std::string_view_literals;

constexpr char32_t kReplacement = 0xfffd;

constexpr std::pair<std::string_view, std::string_view> kPlainForms[] = {
    {"\t", " "}, {{"\0", 1}, ""}, {"\u00a0", " "}, {"\u2019", "'"}, {"\ufeff", ""}};

bool is_plain_byte(char c) { return c >= ' ' && c <= '~'; }

// The text starts with ESC.
size_t escape_length(std::string_view text) {
  const auto skip = [&](size_t at, char low, char high) {
    while (at < text.size() && text[at] >= low && text[at] <= high) ++at;
    return at;
  };
  if (text.starts_with("\x1b]")) {  // a title or a link, up to BEL or the next ESC
    const size_t end = text.find_first_of("\a\x1b", 2);
    return end == text.npos ? 2 : end + (text[end] == '\a' ? 1 : 0);
  }
  const size_t last = text.starts_with("\x1b[") ? skip(2, ' ', '?') : skip(1, ' ', '/');
  return last < text.size() && is_plain_byte(text[last]) ? last + 1 : last;
}

void append_utf8(char32_t code, std::string& text) {
  if (code < 0x80) {
    text += static_cast<char>(code);
    return;
  }
  if (code > 0x10ffff || (code >= 0xd800 && code <= 0xdfff)) code = kReplacement;
  const int following = code < 0x800 ? 1 : code < 0x10000 ? 2 : 3;
  text += static_cast<char>(0xff80 >> following | code >> (6 * following));
  for (int shift = 6 * (following - 1); shift >= 0; shift -= 6) {
    text += static_cast<char>(0x80 | (code >> shift & 0x3f));
  }
}

// Whether nearly all of the text's first units are ASCII with the character in this byte.
bool is_wide_ascii(std::string_view head, size_t unit_bytes, size_t character_byte) {
  const size_t units = std::min<size_t>(head.size() / unit_bytes, 256);
  size_t ascii = 0;
  for (size_t i = 0; i < units; ++i) {
    const std::string_view unit = head.substr(i * unit_bytes, unit_bytes);
    ascii += unit.find_first_not_of('\0') == character_byte &&
             unit.find_last_not_of('\0') == character_byte;
  }
  return ascii * 4 > units * 3;
}

// In `shape`, 0 stands for any digit.
bool has_shape(std::string_view text, std::string_view shape) {
  return text.size() >= shape.size() &&
         std::equal(shape.begin(), shape.end(), text.begin(), [](char wanted, char c) {
           return wanted == '0' ? c >= '0' && c <= '9' : c == wanted;
         });
}

}  // namespace

bool is_plain(std::string_view text) {
  uint8_t unusual = 0;  // no early exit, so that the loop is vectorised
  for (const char c : text) unusual |= static_cast<uint8_t>(!is_plain_byte(c));
  return unusual == 0;
}

void strip_decoration(std::string_view line, std::string& plain) {
  plain.clear();
  while (true) {
    const size_t run = std::find_if_not(line.begin(), line.end(), is_plain_byte) - line.begin();
    plain.append(line.substr(0, run));
    line.remove_prefix(run);
    if (line.empty()) return;
    if (line[0] == '\x1b') {
      line.remove_prefix(escape_length(line));
      continue;
    }
    const auto* form = std::find_if(std::begin(kPlainForms), std::end(kPlainForms),
                                    [&](const auto& each) { return line.starts_with(each.first); });
    const bool known = form != std::end(kPlainForms);
    plain.append(known ? form->second : line.substr(0, 1));
    line.remove_prefix(known ? form->first.size() : 1);
  }
}

std::string without_console_marks(std::string_view line) {
  std::string plain;
  for (size_t escape = 0; (escape = line.find('\x1b')) != line.npos;) {
    plain += line.substr(0, escape);
    line.remove_prefix(escape + escape_length(line.substr(escape)));
  }
  plain += line;
  // As it stands in a pipeline's raw log, and as the browser shows it.
  for (const std::string_view shape :
       {"[0000-00-00T00:00:00.000Z]", "[0000-00-00T00:00:00Z]", "00:00:00.000", "00:00:00"}) {
    const bool stands_apart =
        plain.size() == shape.size() || (plain.size() > shape.size() && plain[shape.size()] == ' ');
    if (stands_apart && has_shape(plain, shape)) return plain.erase(0, shape.size() + 1);
  }
  return plain;
}

void Utf8Writer::append(char32_t unit, std::string& text) {
  if (high_surrogate_ != 0 && unit >= 0xdc00 && unit <= 0xdfff) {
    unit = 0x10000 + ((high_surrogate_ & 0x3ff) << 10 | (unit & 0x3ff));
  }
  high_surrogate_ = unit >= 0xd800 && unit < 0xdc00 ? unit : 0;
  if (high_surrogate_ == 0) append_utf8(unit, text);
}

std::string_view TextDecoder::decode(std::string_view block) {
  constexpr std::string_view kByteOrderMark = "\ufeff";
  const bool is_first = unit_bytes_ == 0;
  if (is_first) detect_encoding(block);
  std::string_view text = unit_bytes_ == 1 ? block : narrowed(block);
  if (is_first && text.starts_with(kByteOrderMark)) text.remove_prefix(kByteOrderMark.size());
  return text;
}

void TextDecoder::detect_encoding(std::string_view head) {
  constexpr struct {
    std::string_view mark;
    bool big_endian;
  } kEncodings[] = {
      {"\xff\xfe\0\0"sv, false}, {"\0\0\xfe\xff"sv, true}, {"\xff\xfe", false}, {"\xfe\xff", true}};
  for (const auto& [mark, big_endian] : kEncodings) {
    const size_t unit = mark.size();
    if (head.starts_with(mark) || is_wide_ascii(head, unit, big_endian ? unit - 1 : 0)) {
      unit_bytes_ = unit;
      big_endian_ = big_endian;
      return;
    }
  }
  unit_bytes_ = 1;
}

std::string_view TextDecoder::narrowed(std::string_view block) {
  decoded_.clear();
  for (size_t at = 0; at + unit_bytes_ <= block.size(); at += unit_bytes_) {
    char32_t code = 0;
    for (size_t i = 0; i < unit_bytes_; ++i) {
      code = code << 8 | static_cast<uint8_t>(block[at + (big_endian_ ? i : unit_bytes_ - 1 - i)]);
    }
    utf8_.append(code, decoded_);
  }
  return decoded_;
}

}  // namespace gpuqual
