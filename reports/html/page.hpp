// The parts that pages share. Jenkins's default policy drops style sheets and style attributes, so
// layout and colour come from HTML's own attributes. Ink is always dark on a light ground, since
// a printer leaves backgrounds out.
#pragma once

#include <ostream>

#include "core/judge/run.hpp"
#include "reports/html/markup.hpp"

namespace gpuqual::html {

struct Look {
  const char* ink;
  const char* paper;
  const char* symbol;  // so that colour never stands alone
};

constexpr const char* kInk = "#1f2933";
constexpr const char* kFaintInk = "#5f6b7a";
constexpr const char* kRuleInk = "#d9dee5";
constexpr const char* kShade = "#f3f5f8";

Look look_of(Status status);
Look look_of(Severity severity);
Look look_of(Verdict verdict);

Html inked(const char* colour, const Html& content);
Html faint(const Html& content);
Html monospaced(const Html& content);
Html code(std::string_view text);

// The symbol and a word, in colour: "✗ fail".
Html mark(const Look& look, std::string_view word);
Html mark(Status status);

// A tinted box with a bar down its side.
Html panel(const Look& look, const Html& content);
// A panel with a large headline, for the top of a page.
Html banner(const Look& look, std::string_view headline, const Html& detail);
Html rehearsal_banner(std::string_view notice);

Html cell(const Html& content);
Html number_cell(const Html& content);
Html tinted_cell(const Look& look, const Html& content);
Html heading_cell(const Html& content, const char* align = "left");
Html row(const Html& cells);
// `head` and `body` are rows. The head repeats on each printed page.
Html table(const Html& head, const Html& body);
// Ruled both ways and tight, for a matrix.
Html grid(const Html& head, const Html& body);
// With one row of plain headings.
Html table_of(const std::vector<std::string>& headings, const Html& body);

// Links reach it as "#id".
Html section(std::string_view id, std::string_view title, const Html& content);
Html link_to(std::string_view id, const Html& content);

void write_page(std::string_view title, const Html& content, std::ostream& out);

}  // namespace gpuqual::html
