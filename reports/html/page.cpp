#include "reports/html/page.hpp"

#include <array>

namespace gpuqual::html {
namespace {

// Polish only: the page must read as well without it.
constexpr const char* kStyleSheet = R"(
body { line-height: 1.35; -webkit-print-color-adjust: exact; print-color-adjust: exact }
h2 { margin: 1.6em 0 0 }
a { text-decoration: none }
a:hover { text-decoration: underline }
summary { cursor: pointer }
.panel { border-radius: 6px; overflow: hidden }
.command { user-select: all }
:target { outline: 2px solid #1d5fb4 }
@media print {
  nav { display: none }
  h2, h3, hr { break-after: avoid }
  thead, svg, .panel { break-inside: avoid }
  #sign-off { break-before: page }
  .sign-off { break-after: page }
  .sign-off tr { break-inside: avoid }
  ::details-content { content-visibility: visible }
}
)";

constexpr Look kNoteLook{"#1d5fb4", "#e8f1fc", "i"};
constexpr Look kRehearsalLook{"#0b6470", "#e0f4f6", "◇"};

}  // namespace

Look look_of(Status status) {
  // In the order of Status.
  constexpr std::array<Look, 7> kLooks = {{{"#17693a", "#e2f4e8", "✓"},
                                           {kFaintInk, kShade, "–"},
                                           {"#855400", "#ffefc2", "!"},
                                           {"#5b3fb0", "#ebe5fb", "?"},
                                           {"#b3201b", "#fde0dd", "✗"},
                                           {"#96105a", "#fbd5e8", "H"},
                                           {"#96105a", "#fbd5e8", "C"}}};
  return kLooks.at(static_cast<size_t>(status));
}

Look look_of(Severity severity) {
  if (severity == Severity::kInfo) return kNoteLook;
  return look_of(severity == Severity::kWarn ? Status::kWarn : Status::kFail);
}

Look look_of(Verdict verdict) {
  if (verdict == Verdict::kPass) return look_of(Status::kPass);
  return look_of(verdict == Verdict::kFail ? Status::kFail : Status::kBlocked);
}

Html inked(const char* colour, const Html& content) {
  return tag("font", {{"color", colour}}, content);
}

Html faint(const Html& content) { return inked(kFaintInk, content); }

Html monospaced(const Html& content) {
  return tag("code",
             tag("font", {{"face", "Menlo, Consolas, DejaVu Sans Mono, monospace"}}, content));
}

Html code(std::string_view text) { return monospaced(prose(text)); }

Html mark(const Look& look, std::string_view word) {
  return inked(look.ink, tag("b", {look.symbol, "\u00a0", word}));
}

Html mark(Status status) { return mark(look_of(status), to_string(status)); }

Html panel(const Look& look, const Html& content) {
  const Html padded =
      tag("table", {{"role", "presentation"}, {"width", "100%"}, {"cellpadding", "10"}},
          row(tag("td", content)));
  const Html bar = tag("td", {{"width", "6"}, {"bgcolor", look.ink}}, {});
  return {tag("table",
              {{"role", "presentation"},
               {"class", "panel"},
               {"width", "100%"},
               {"cellspacing", "0"},
               {"cellpadding", "0"}},
              row({bar, tag("td", {{"bgcolor", look.paper}}, padded)})),
          tag("table", {{"role", "presentation"}, {"height", "8"}}, {})};
}

Html banner(const Look& look, std::string_view headline, const Html& detail) {
  return panel(look, {tag("font", {{"size", "6"}}, mark(look, headline)), tag("br"),
                      tag("font", {{"size", "3"}}, detail)});
}

Html rehearsal_banner(std::string_view notice) {
  return panel(kRehearsalLook, inked(kRehearsalLook.ink, tag("b", prose(notice))));
}

Html cell(const Html& content) { return tag("td", content); }

Html number_cell(const Html& content) {
  return tag("td", {{"align", "right"}, {"nowrap", ""}}, content);
}

Html tinted_cell(const Look& look, const Html& content) {
  return tag("td", {{"bgcolor", look.paper}}, content);
}

Html heading_cell(const Html& content, const char* align) {
  return tag("th", {{"align", align}}, content);
}

Html row(const Html& cells) { return tag("tr", cells); }

Html table(const Html& head, const Html& body) {
  return tag("table",
             {{"width", "100%"},
              {"cellpadding", "5"},
              {"rules", "rows"},
              {"frame", "below"},
              {"bordercolor", kRuleInk}},
             {tag("thead", {{"bgcolor", kShade}}, head), tag("tbody", {{"valign", "top"}}, body)});
}

Html grid(const Html& head, const Html& body) {
  return tag("table",
             {{"width", "100%"},
              {"cellpadding", "3"},
              {"rules", "all"},
              {"border", "1"},
              {"bordercolor", kRuleInk}},
             {tag("thead", {{"bgcolor", kShade}}, head), tag("tbody", body)});
}

Html table_of(const std::vector<std::string>& headings, const Html& body) {
  Html cells;
  for (const std::string& heading : headings) cells += heading_cell(heading);
  return table(row(cells), body);
}

Html section(std::string_view id, std::string_view title, const Html& content) {
  return tag("section", {tag("h2", {{"id", id}}, title),
                         tag("hr", {{"size", "1"}, {"color", kRuleInk}}, {}), content});
}

Html link_to(std::string_view id, const Html& content) {
  return tag("a", {{"href", "#" + std::string(id)}}, content);
}

void write_page(std::string_view title, const Html& content, std::ostream& out) {
  const Html head = {tag("meta", {{"charset", "utf-8"}}, {}),
                     tag("meta", {{"name", "viewport"}, {"content", "width=device-width"}}, {}),
                     tag("title", title)};
  const Html text = tag(
      "font", {{"face", "Segoe UI, Helvetica Neue, Helvetica, Arial, sans-serif"}, {"size", "2"}},
      content);
  // A cell's width, unlike a table's, gives way to a narrow window or a sheet of paper.
  const Html column = tag("table", {{"role", "presentation"}, {"align", "center"}},
                          row(tag("td", {{"width", "1120"}}, text)));
  const Html body = tag(
      "body",
      {{"bgcolor", "#ffffff"}, {"text", kInk}, {"link", kNoteLook.ink}, {"vlink", kNoteLook.ink}},
      column);
  out << "<!DOCTYPE html>\n<html lang=\"en\"><head>" << head.markup() << "\n<style>" << kStyleSheet
      << "</style></head>\n"
      << body.markup() << "</html>\n";
}

}  // namespace gpuqual::html
