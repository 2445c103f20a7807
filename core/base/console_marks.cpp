#include "core/base/console_marks.hpp"

#include <re2/re2.h>

#include <algorithm>
#include <cstdint>
#include <utility>

namespace gpuqual {
namespace {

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

std::string as_one_line(std::string_view text) {
  constexpr std::string_view kSpaces[] = {
      " ",      "\t",     "\n",     "\v",     "\f",     "\r",     "\xc2\x85", "\u00a0",
      "\u2000", "\u2001", "\u2002", "\u2003", "\u2004", "\u2005", "\u2006",   "\u2007",
      "\u2008", "\u2009", "\u200a", "\u2028", "\u2029", "\u202f", "\u205f",   "\u3000"};
  constexpr std::string_view kWithoutWidth[] = {"\u00ad", "\u200b", "\u2060", "\ufeff"};
  const auto take_any = [&](const auto& characters) {
    return std::ranges::any_of(characters, [&](std::string_view character) {
      const bool is_next = text.starts_with(character);
      if (is_next) text.remove_prefix(character.size());
      return is_next;
    });
  };
  std::string line;
  while (!text.empty()) {
    const bool is_letter = text[0] != ' ' && is_plain_byte(text[0]);
    if (!is_letter && take_any(kSpaces)) {
      if (!line.empty() && !line.ends_with(' ')) line += ' ';
    } else if (is_letter || !take_any(kWithoutWidth)) {
      line += text[0];
      text.remove_prefix(1);
    }
  }
  if (line.ends_with(' ')) line.pop_back();
  return line;
}

std::string without_console_marks(std::string_view line) {
  std::string plain;
  for (size_t escape = 0; (escape = line.find('\x1b')) != line.npos;) {
    plain += line.substr(0, escape);
    line.remove_prefix(escape + escape_length(line.substr(escape)));
  }
  plain += line;
  // As it stands in a pipeline's raw log, and as the browser shows it.
  static const RE2 kTime(
      R"(^(\[\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d(\.\d{3})?Z\]|\d\d:\d\d:\d\d(\.\d{3})?)( |$))",
      RE2::Latin1);
  RE2::Replace(&plain, kTime, "");
  return plain;
}

}  // namespace gpuqual
