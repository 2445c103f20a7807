#include <fmt/format.h>

#include "core/base/text.hpp"
#include "core/judge/compare/wording.hpp"
#include "reports/compare/writers.hpp"

namespace gpuqual {
namespace {

constexpr size_t kMostEntries = 50;
constexpr size_t kMostLinesOfFleetNode = 6;

class TextListing {
 public:
  explicit TextListing(std::ostream& out) : out_(out) {}

  // A line end in a host's name must not start a line of its own.
  void line(size_t depth, const std::string& text) {
    out_ << std::string(2 * depth, ' ') << join(split(printable(text), "\n"), " ") << '\n';
  }

  template <class Item, class Write>
  void items(size_t depth, const std::vector<Item>& all, size_t most, const Write& write) {
    for (size_t i = 0; i < std::min(all.size(), most); ++i) write(all[i]);
    if (all.size() <= most) return;
    line(depth, fmt::format("and {} more; --json has all", all.size() - most));
  }

  template <class Item, class Write>
  void section(const char* title, const std::vector<Item>& all, size_t most, const Write& write) {
    if (all.empty()) return;
    out_ << '\n' << title << '\n';
    items(1, all, most, write);
  }

 private:
  std::ostream& out_;
};

}  // namespace

void write_comparison_text(const RunComparison& comparison, std::ostream& out) {
  TextListing text(out);
  if (const auto notice = notice_of(comparison)) text.line(0, *notice);
  const bool is_fleet = comparison.is_fleet;
  if (is_fleet) {
    text.line(0, "A fleet of " + counted(comparison.runs.size(), "run"));
  } else if (comparison.is_by_host()) {
    text.line(0, fmt::format("Before and after, host by host: {}, and then {}",
                             counted(comparison.earlier_runs, "run"),
                             comparison.runs.size() - comparison.earlier_runs));
  } else {
    for (const RunDigest& run : comparison.runs) {
      text.line(0,
                fmt::format("{} {}, {}: {}", &run == comparison.runs.data() ? "Before:" : "After: ",
                            describe(RunPart{&run}), run.start.started, to_string(run.verdict)));
    }
  }
  text.section("Cards that moved", comparison.moved_cards, kMostEntries,
               [&](const MovedCard& card) { text.line(1, describe(card)); });
  text.section("Changed", comparison.changes, kMostEntries,
               [&](const SettingChange& change) { text.line(1, describe(change)); });

  const bool has_many_nodes = is_fleet || comparison.is_by_host();
  const size_t most_lines = has_many_nodes ? kMostLinesOfFleetNode : kMostEntries;
  const auto write_suspect = [&](const SuspectRun& suspect) {
    text.line(1, describe(RunPart{suspect.run}));
    text.items(2, suspect.problems, most_lines, [&](const NodeProblem* problem) {
      text.line(2, fmt::format("{}: {}: {}", describe_within_run(problem->where), problem->kind,
                               problem->message));
    });
    text.items(2, suspect.outliers, most_lines, [&](const Outlier* outlier) {
      text.line(2, describe_within_run(outlier->where) + ": " + describe(*outlier));
    });
  };
  text.section(is_fleet ? "Nodes to look at" : "Worse", suspects_of(comparison), kMostEntries,
               write_suspect);
  text.section("Odd firmware, versions and settings", comparison.odd_settings, kMostEntries,
               [&](const OddSetting& odd) {
                 text.line(1, describe(odd));
                 text.line(2, some_of(odd.where));
               });
  text.section(
      is_fleet ? "Ahead of their like" : "Better", comparison.improvements, most_lines,
      [&](const Outlier& better) {
        text.line(1, (has_many_nodes ? describe(better.where) : describe_within_run(better.where)) +
                         ": " + describe(better));
      });
  text.section("Notes", comparison.notes, kMostEntries,
               [&](const std::string& note) { text.line(1, note); });
  out << '\n';
  text.line(0, fmt::format("{}. {}.", headline_of(comparison), coverage_of(comparison)));
}

}  // namespace gpuqual
