#include "reports/html/markup.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>

#include "core/base/text.hpp"

namespace gpuqual::html {

Attribute::Attribute(const char* name, std::string_view value)
    : markup(fmt::format(" {}=\"{}\"", name, xml_escaped(value))) {}

Attribute::Attribute(const char* name, double value)
    : markup(fmt::format(" {}=\"{}\"", name, std::round(value * 10) / 10)) {}

Html::Html(std::string_view text) : markup_(xml_escaped(text)) {}

Html::Html(std::initializer_list<Html> parts) {
  for (const Html& part : parts) markup_ += part.markup_;
}

Html& Html::operator+=(const Html& more) {
  markup_ += more.markup_;
  return *this;
}

Html tag(const char* name, const Attributes& attributes, const Html& content) {
  constexpr std::array<std::string_view, 4> kWithoutEnd = {"br", "hr", "meta", "wbr"};
  Html element;
  std::string& markup = element.markup_;
  markup.append("<").append(name);
  for (const Attribute& attribute : attributes) markup += attribute.markup;
  markup += '>';
  if (std::ranges::find(kWithoutEnd, name) == kWithoutEnd.end()) {
    markup.append(content.markup_).append("</").append(name).append(">");
  }
  return element;
}

Html tag(const char* name, const Html& content) { return tag(name, {}, content); }

Html prose(std::string_view text) {
  constexpr size_t kLongestWord = 40;
  const std::string safe = printable(text);
  const std::string_view view = safe;
  Html result;
  size_t begin = 0;
  size_t word = 0;
  for (size_t i = 0; i < view.size(); ++i) {
    if ((view[i] & 0xc0) == 0x80) continue;  // inside a character
    word = view[i] == ' ' ? 0 : word + 1;
    const bool line_ends = view[i] == '\n';
    if (!line_ends && word <= kLongestWord) continue;
    result += {view.substr(begin, i - begin), tag(line_ends ? "br" : "wbr")};
    begin = line_ends ? i + 1 : i;
    word = line_ends ? 0 : 1;
  }
  return result += view.substr(begin);
}

}  // namespace gpuqual::html
