#include "reports/compare/fact_panels.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <set>
#include <utility>

#include "core/base/statistics.hpp"
#include "core/base/text.hpp"
#include "core/judge/compare/wording.hpp"
#include "reports/html/page.hpp"

namespace gpuqual::html {
namespace {

// One figure, over all its GPUs and modes.
struct BarPair {
  std::string unit;
  std::vector<double> before;
  std::vector<double> after;
};

Html bar_label(double x, double y, const char* anchor, const char* ink, const std::string& text) {
  return tag("text", {{"x", x}, {"y", y}, {"text-anchor", anchor}, {"fill", ink}}, printable(text));
}

// Bars begin at zero, so that their lengths are honest.
Html before_and_after_chart(const LikeOutliers& like, const Look& look) {
  constexpr size_t kMostFigures = 12;
  constexpr double kLeft = 300;
  constexpr double kLongest = 480;
  constexpr double kRow = 34;
  constexpr double kBar = 12;
  constexpr const char* kEarlierInk = "#9aa5b1";
  std::map<std::string, BarPair> figures;
  std::map<std::string, double> highest;  // by unit
  for (const Outlier* one : like) {
    BarPair& bars = figures[one->check->check + ' ' + one->gap->key->name];
    bars.unit = one->gap->key->unit;
    bars.before.push_back(one->gap->reference);
    bars.after.push_back(one->gap->value);
    highest[bars.unit] = std::max({highest[bars.unit], one->gap->reference, one->gap->value});
  }
  Html drawing;
  size_t rows = 0;
  bool has_medians = false;
  for (const auto& [name, bars] : figures) {
    if (rows == kMostFigures) break;
    const double top = kRow * static_cast<double>(rows++);
    const std::string& unit = bars.unit;
    const auto bar = [&](double y, const std::vector<double>& values, const char* ink,
                         const char* when) -> Html {
      const double value = median(values);
      const double length = highest[unit] > 0 ? kLongest * std::max(0.0, value) / highest[unit] : 0;
      return {tag("rect",
                  {{"x", kLeft}, {"y", y}, {"width", length}, {"height", kBar}, {"fill", ink}}, {}),
              bar_label(kLeft + length + 6, y + 10.5, "start", kInk,
                        fmt::format("{} {} {}", figure_text(value), clipped(unit, 20), when))};
    };
    drawing += {bar_label(kLeft - 10, top + 18, "end", kInk, clipped(name, 44)),
                bar(top + 1, bars.before, kEarlierInk, "before"),
                bar(top + 2 + kBar, bars.after, look.ink, "after")};
    has_medians = has_medians || bars.after.size() > 1;
  }
  std::string legend = has_medians ? "Each bar is the median of those GPUs and XNACK modes. " : "";
  if (figures.size() > rows)
    legend += counted(figures.size() - rows, "more figure") + " in --json.";
  return {tag("svg",
              {{"viewBox", fmt::format("0 0 960 {}", kRow * static_cast<double>(rows))},
               {"width", "100%"},
               {"font-size", "12"},
               {"role", "img"},
               {"aria-label", "before and after"}},
              drawing),
          faint(legend)};
}

Html fact_panel(const LikeOutliers& like) {
  constexpr size_t kMostPlaces = 24;
  constexpr size_t kLongestLine = 1000;
  const Deviation kind = like.front()->kind;
  const Look look = look_of(kind >= Deviation::kFaster    ? Status::kPass
                            : kind == Deviation::kWarning ? Status::kWarn
                                                          : Status::kFail);
  const auto line = [](const char* opening, const std::string& text) -> Html {
    return {tag("br"), faint(opening), prose(clipped(text, kLongestLine))};
  };
  std::set<const CheckKey*> checks;
  std::set<std::string> modes;
  for (const Outlier* one : like) {
    checks.insert(one->check);
    if (one->check->xnack) modes.insert(to_string(*one->check->xnack));
  }
  std::vector<std::string> places = places_of(like);
  const size_t more = places.size() - std::min(places.size(), kMostPlaces);
  places.resize(places.size() - more);
  Html text = {
      tag("font", {{"size", "3"}}, mark(look, clipped(statement_of(like), 300))),
      line("Where: ", join(places, "; ") + (more > 0 ? fmt::format("; and {} more", more) : ""))};
  if (like.front()->gap) {
    if (!modes.empty()) text += line("XNACK: ", join({modes.begin(), modes.end()}, " and "));
    return {panel(look, text), before_and_after_chart(like, look), tag("p")};
  }
  text += line("Checks: ", some_of(std::vector(checks.begin(), checks.end())));
  if (kind < Deviation::kFaster) {
    for (const std::string& reason : reasons_for(like)) text += line("Why: ", reason);
  }
  return panel(look, text);
}

}  // namespace

Html fact_panels(const std::vector<LikeOutliers>& facts) {
  constexpr size_t kMostFacts = 40;
  Html panels;
  for (size_t i = 0; i < std::min(facts.size(), kMostFacts); ++i) panels += fact_panel(facts[i]);
  if (facts.size() > kMostFacts) {
    panels +=
        tag("p", faint(fmt::format("And {} more; --json has all.", facts.size() - kMostFacts)));
  }
  return panels;
}

}  // namespace gpuqual::html
