#include "reports/html/run/parts.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

namespace gpuqual::html {

Html SizeCappedRows::rest(std::string_view noun, std::string_view file) const {
  if (left_out_ == 0) return {};
  return tag("p", tag("b", fmt::format("This page leaves out {}: see {}.",
                                       counted(left_out_, "more " + std::string(noun)), file)));
}

std::string clock_text(double seconds) {
  if (seconds < 60) return fmt::format("{:g} s", std::round(100 * seconds) / 100);
  const int64_t whole = std::llround(std::min(seconds, 1e12));
  if (whole < 3600) return fmt::format("{}:{:02}", whole / 60, whole % 60);
  return fmt::format("{}:{:02}:{:02}", whole / 3600, whole / 60 % 60, whole % 60);
}

std::string duration_text(double seconds) {
  if (seconds < 60) return clock_text(seconds);
  const int64_t whole = std::llround(std::min(seconds, 1e12));
  if (whole < 3600) return fmt::format("{} min {} s", whole / 60, whole % 60);
  return fmt::format("{} h {} min", whole / 3600, whole / 60 % 60);
}

Html explanation(const Html& content) { return tag("p", faint(content)); }

Html folded(const Html& summary, const Html& content) {
  return tag("details", {tag("summary", summary), content});
}

Html command_line(std::string_view command) {
  // Half a command would do something else.
  constexpr size_t kLongestCommand = 4000;
  if (command.size() > kLongestCommand) return faint("too long for this page: see report.json");
  // A line may otherwise end after any hyphen, which misleads whoever types it from paper.
  Html words;
  while (!command.empty()) {
    const std::string_view word = command.substr(0, command.find(' '));
    const bool stays_whole = word.find('-') != std::string::npos && word.size() <= 40;
    words += stays_whole ? tag("nobr", prose(word)) : prose(word);
    words += command.substr(word.size(), 1);
    command.remove_prefix(std::min(word.size() + 1, command.size()));
  }
  return tag("span", {{"class", "command"}}, monospaced(words));
}

std::string failure_id(const CaseRounds& entry) {
  return fmt::format("case{}", entry.rounds.front());
}

Html drawing(double width, double height, std::string_view description, const Html& shapes) {
  return tag("svg",
             {{"viewBox", fmt::format("0 0 {} {}", width, height)},
              {"width", "100%"},
              {"font-size", "11"},
              {"role", "img"},
              {"aria-label", description}},
             shapes);
}

Html stroked(std::string_view path, const char* colour, double width) {
  return tag("path", {{"d", path}, {"stroke", colour}, {"stroke-width", width}, {"fill", "none"}},
             {});
}

Html caption(double x, double y, const char* anchor, const char* colour, std::string_view text) {
  return tag("text", {{"x", x}, {"y", y}, {"text-anchor", anchor}, {"fill", colour}}, text);
}

}  // namespace gpuqual::html
