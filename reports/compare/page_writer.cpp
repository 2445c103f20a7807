#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <utility>

#include "core/base/text.hpp"
#include "core/judge/compare/wording.hpp"
#include "reports/compare/fact_panels.hpp"
#include "reports/compare/writers.hpp"
#include "reports/html/page.hpp"

namespace gpuqual::html {
namespace {

constexpr size_t kMostComparisonRows = 200;
constexpr size_t kMostRowsOfFleetNode = 4;

// The page must stay small whatever a log or a host's name holds.
Html clipped_prose(const std::string& text) {
  constexpr size_t kLongest = 500;
  return prose(clipped(text, kLongest));
}

Html left_off(size_t count, size_t most) {
  if (count <= most) return {};
  return tag("p", faint(fmt::format("And {} more; --json has all.", count - most)));
}

// A section with a table of the first items, or nothing if there are none.
template <class Item, class Rows>
Html listing(const char* id, const char* title, const std::vector<std::string>& headings,
             const std::vector<Item>& items, const Rows& rows_of, const Html& legend = {}) {
  if (items.empty()) return {};
  Html rows;
  for (size_t i = 0; i < std::min(items.size(), kMostComparisonRows); ++i)
    rows += rows_of(items[i]);
  return section(id, title,
                 {legend, table_of(headings, rows), left_off(items.size(), kMostComparisonRows)});
}

Html run_name(const RunDigest& run) {
  return {tag("b", clipped_prose(run.start.host)), tag("br"),
          faint(clipped_prose(run.folder.string()))};
}

Html unbroken_cell(const Html& content) { return tag("td", {{"nowrap", ""}}, content); }

// A run's like outliers share a row.
Html deviation_cells(const LikeOutliers& like) {
  const Outlier& worst = *like.front();
  const Status status = worst.kind >= Deviation::kFaster    ? Status::kPass
                        : worst.kind == Deviation::kWarning ? Status::kWarn
                                                            : Status::kFail;
  const Gpu* gpu = worst.where.run->node.find(worst.where.gpu);
  Html part = describe_within_run(worst.where);
  if (gpu != nullptr && gpu->serial)
    part += {tag("br"), faint(clipped_prose("card " + *gpu->serial))};
  Html detail = clipped_prose(describe(worst));
  if (like.size() > 1) detail = {clipped_prose(statement_of(like)), tag("br"), faint(detail)};
  return {unbroken_cell(part), unbroken_cell(mark(look_of(status), to_string(worst.kind))),
          cell(detail)};
}

std::vector<const Outlier*> pointers_to(const std::vector<Outlier>& outliers) {
  return list_of<const Outlier*>(outliers, [](const Outlier& outlier) { return &outlier; });
}

// Each GPU has its own, in the order in which the GPUs first come.
std::vector<LikeOutliers> facts_by_gpu(const std::vector<const Outlier*>& outliers) {
  std::map<RunPart, std::vector<const Outlier*>> by_part;
  for (const Outlier* outlier : outliers) by_part[outlier->where].push_back(outlier);
  std::vector<LikeOutliers> facts;
  for (const Outlier* outlier : outliers) {
    if (const auto own = by_part.extract(outlier->where)) {
      for (LikeOutliers& like : like_outliers_among(own.mapped())) facts.push_back(std::move(like));
    }
  }
  return facts;
}

Html suspect_rows(const SuspectRun& suspect, size_t most) {
  std::vector<Html> lines;
  for (size_t i = 0; i < std::min(suspect.problems.size(), most); ++i) {
    const NodeProblem& problem = *suspect.problems[i];
    const Status status = problem.kind == "failed-node" ? Status::kFail : Status::kWarn;
    lines.push_back({unbroken_cell(describe_within_run(problem.where)),
                     unbroken_cell(mark(look_of(status), problem.kind)),
                     cell(clipped_prose(problem.message))});
  }
  const std::vector<LikeOutliers> facts = facts_by_gpu(suspect.outliers);
  for (size_t i = 0; i < std::min(facts.size(), most); ++i) {
    lines.push_back(deviation_cells(facts[i]));
  }
  if (const size_t more = suspect.problems.size() + facts.size() - lines.size()) {
    lines.push_back(tag("td", {{"colspan", "3"}}, faint(fmt::format("and {} more", more))));
  }
  Html name = tag("td", {{"rowspan", std::to_string(lines.size())}}, run_name(*suspect.run));
  Html rows;
  for (const Html& line : lines) rows += row({std::exchange(name, {}), line});
  return rows;
}

// Heights are logarithmic, so that one GPU shows beside 80,000.
Html histogram_of(const Distribution& figure) {
  constexpr int kBarWidth = 6;
  constexpr double kHeight = 22;
  constexpr double kWidth = kBarWidth * Distribution::kBins;
  const double tallest = std::log1p(std::ranges::max(figure.histogram));
  std::array<std::string, 2> bars;  // beyond the margin, and within
  for (int bin = 0; bin < Distribution::kBins; ++bin) {
    if (figure.histogram.at(bin) == 0) continue;
    const double height = std::max(4.0, kHeight * std::log1p(figure.histogram.at(bin)) / tallest);
    bars.at(bin > Distribution::kBins / 4 ? 1 : 0) += fmt::format(
        "M{} {}v-{:.0f}h{}V{}z", bin * kBarWidth, kHeight, height, kBarWidth - 1, kHeight);
  }
  const int margin = (Distribution::kBins / 4 + 1) * kBarWidth;
  const Look beyond = look_of(Status::kFail);
  return tag("svg",
             {{"width", kWidth}, {"height", kHeight}, {"role", "img"}, {"aria-label", "histogram"}},
             {tag("rect", {{"width", kWidth}, {"height", kHeight}, {"fill", kShade}}, {}),
              tag("rect", {{"width", margin}, {"height", kHeight}, {"fill", beyond.paper}}, {}),
              tag("path", {{"d", bars[0]}, {"fill", beyond.ink}}, {}),
              tag("path", {{"d", bars[1]}, {"fill", kFaintInk}}, {})});
}

Html distribution_row(const Distribution& figure) {
  const auto amount = [&](double value) {
    return unbroken_cell(
        clipped_prose(trimmed(describe(Measurement{"", value, figure.key->unit}))));
  };
  const auto percent = [](double share) {
    return unbroken_cell(fmt::format("{:.1f}%", 100 * share));
  };
  const std::string outliers = std::to_string(figure.outliers);
  return row({cell({clipped_prose(describe(*figure.key->of) + ": " + figure.key->name), tag("br"),
                    faint(clipped_prose(fmt::format("{} of {}", figure.count, figure.among)))}),
              amount(figure.median), amount(figure.worst), percent(figure.scatter),
              percent(figure.margin), cell(histogram_of(figure)),
              unbroken_cell(figure.outliers > 0 ? mark(look_of(Status::kFail), outliers) : "0")});
}

Html distributions_section(const std::vector<Distribution>& figures) {
  auto order =
      list_of<const Distribution*>(figures, [&](const Distribution& figure) { return &figure; });
  std::ranges::sort(order, {}, [](const Distribution* figure) {
    return std::tuple(figure->outliers == 0, figure->key->steadiness, figure);
  });
  return listing(
      "figures", "Figures across the fleet",
      {"Figure", "Median", "Worst", "MAD", "Margin", "Slower to faster", "Outliers"}, order,
      [](const Distribution* figure) { return distribution_row(*figure); },
      tag("p", faint("Those with outliers come first. The median is in the middle of each "
                     "histogram, the tinted part lies beyond the margin, and heights are "
                     "logarithmic.")));
}

Html runs_section(const RunComparison& comparison) {
  if (comparison.is_by_host()) {
    const auto cells = [](const RunDigest& run) -> Html {
      return {cell(run_name(run)), cell(clipped_prose(run.start.started)),
              cell(mark(look_of(run.verdict), to_string(run.verdict)))};
    };
    return listing("runs", "The runs",
                   {"Before", "Started", "Verdict", "After", "Started", "Verdict"},
                   comparison.pairs, [&](const RunPair& pair) {
                     return row({cells(*pair.before), cells(*pair.after)});
                   });
  }
  if (!comparison.is_fleet) {
    Html rows;
    for (const RunDigest& run : comparison.runs) {
      rows += row({cell(rows.empty() ? "Before" : "After"), cell(run_name(run)),
                   cell(clipped_prose(run.start.started)),
                   cell(mark(look_of(run.verdict), to_string(run.verdict)))});
    }
    return section("runs", "The runs", table_of({"", "Run", "Started", "Verdict"}, rows));
  }
  std::map<std::string, std::array<size_t, 3>> verdicts;
  for (const RunDigest& run : comparison.runs) {
    ++verdicts[kind_of(run.node)].at(static_cast<size_t>(run.verdict));
  }
  return listing("runs", "The fleet", {"GPUs of a node", "Passed", "Failed", "Inconclusive"},
                 std::vector(verdicts.begin(), verdicts.end()), [](const auto& kind) {
                   Html cells = cell(clipped_prose(kind.first));
                   for (const size_t count : kind.second) cells += cell(std::to_string(count));
                   return row(cells);
                 });
}

Html suspects_section(const RunComparison& comparison, const std::vector<LikeOutliers>& worse) {
  const std::vector<std::string> headings = {"Run", "Part", "What", "Detail"};
  const size_t most =
      comparison.is_fleet || comparison.is_by_host() ? kMostRowsOfFleetNode : kMostComparisonRows;
  const auto rows_of = [&](const SuspectRun& suspect) { return suspect_rows(suspect, most); };
  std::vector<SuspectRun> suspects = suspects_of(comparison);
  if (comparison.is_fleet) {
    return listing("suspects", "Nodes to look at", headings, suspects, rows_of);
  }
  for (SuspectRun& suspect : suspects) suspect.outliers.clear();
  std::erase_if(suspects, [](const SuspectRun& suspect) { return suspect.problems.empty(); });
  if (worse.empty()) return listing("suspects", "Worse", headings, suspects, rows_of);
  return {section("suspects", "Worse", fact_panels(worse)),
          listing("problems", "Also new in the later runs", headings, suspects, rows_of)};
}

Html improvements_section(const RunComparison& comparison) {
  const std::vector<const Outlier*> better = pointers_to(comparison.improvements);
  if (better.empty()) return {};
  if (!comparison.is_fleet) {
    return section("better", "Better", fact_panels(like_outliers_among(better)));
  }
  return listing("better", "Ahead of their like", {"Run", "Part", "What", "Detail"},
                 facts_by_gpu(better), [](const LikeOutliers& like) {
                   return row({cell(run_name(*like.front()->where.run)), deviation_cells(like)});
                 });
}

Html comparison_content(const RunComparison& comparison) {
  constexpr std::array kVerdicts = {Verdict::kPass, Verdict::kFail, Verdict::kInconclusive};
  std::vector<LikeOutliers> worse;
  if (!comparison.is_fleet) worse = like_outliers_among(pointers_to(comparison.outliers));
  std::string detail = coverage_of(comparison) + ".";
  if (!worse.empty()) {
    detail = fmt::format("{}{}. {}", statement_of(worse.front()),
                         worse.size() > 1 ? ", and " + counted(worse.size() - 1, "more fact") : "",
                         detail);
  }
  Html page;
  if (const auto notice = notice_of(comparison)) page += rehearsal_banner(*notice);
  page += banner(look_of(kVerdicts.at(comparison.exit_code())), headline_of(comparison),
                 clipped_prose(detail));
  page += listing("moved", "Cards that moved", {"Card"}, comparison.moved_cards,
                  [](const MovedCard& card) { return row(cell(clipped_prose(describe(card)))); });
  page += listing(
      "changes", "Changed", {"Setting: before -> after"}, comparison.changes,
      [](const SettingChange& change) { return row(cell(clipped_prose(describe(change)))); });
  page += suspects_section(comparison, worse);
  page += listing(
      "odd", "Odd firmware, versions and settings", {"Setting", "Where"}, comparison.odd_settings,
      [](const OddSetting& odd) {
        return row({cell(clipped_prose(describe(odd))), cell(clipped_prose(some_of(odd.where)))});
      });
  page += improvements_section(comparison);
  Html notes;
  for (size_t i = 0; i < std::min(comparison.notes.size(), kMostComparisonRows); ++i) {
    notes += tag("li", clipped_prose(comparison.notes[i]));
  }
  if (!notes.empty()) {
    page += section("notes", "Notes",
                    {tag("ul", notes), left_off(comparison.notes.size(), kMostComparisonRows)});
  }
  return {page, runs_section(comparison), distributions_section(comparison.distributions)};
}

}  // namespace
}  // namespace gpuqual::html

namespace gpuqual {

void write_comparison_page(const RunComparison& comparison, std::ostream& out) {
  html::write_page("gpuqual compare: " + headline_of(comparison),
                   html::comparison_content(comparison), out);
}

}  // namespace gpuqual
