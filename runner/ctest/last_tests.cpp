// The tests that look at the results of all others: `Siblings`, and `SomethingRan`, since ctest
// itself exits 0 when every test was skipped.
#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "core/base/text.hpp"
#include "core/judge/ranking.hpp"
#include "core/judge/site/site.hpp"
#include "runner/ctest/ctest.hpp"
#include "runner/ctest/test_record.hpp"

namespace gpuqual::ctest {
namespace {

Run as_one_run(const std::vector<TestRecord>& records) {
  Run all;
  std::map<int, Gpu> gpus;
  for (const TestRecord& record : records) {
    all.start = record.run.start;
    for (const Gpu& gpu : record.run.node.gpus) gpus.try_emplace(gpu.index, gpu);
    all.results.insert(all.results.end(), record.run.results.begin(), record.run.results.end());
  }
  for (const auto& [index, gpu] : gpus) all.node.gpus.push_back(gpu);
  return all;
}

std::vector<Laggard> laggards_of(const Run& all) {
  return find_laggards(all.results, all.node.gpus,
                       Site::parse(all.start.config, all.start.baseline));
}

bool fails_in(const Run& all, const Laggard& laggard) {
  return is_failure(all.judged(status_for(laggard.severity())));
}

// The test of a slow figure has passed, so --rerun-failed runs only this one. Returns whether all
// that were run passed.
bool measure_old_laggards_again(const std::filesystem::path& folder) {
  const std::vector<TestRecord> records = read_records(folder);
  const Run all = as_one_run(records);

  const std::vector<Laggard> laggards = laggards_of(all);
  bool passed = true;
  for (const TestRecord& record : records) {
    const auto fails_by_it = [&](const Laggard& laggard) {
      return fails_in(all, laggard) && record.run.latest(laggard.which) < record.run.results.size();
    };
    if (record.is_fresh || std::ranges::none_of(laggards, fails_by_it)) continue;
    fmt::print("{} was behind in an earlier ctest, and is measured again\n", record.name);
    fflush(stdout);
    passed = passes_again(folder, record.name, record.options) && passed;
  }
  return passed;
}

size_t count_figures_with_siblings(const std::vector<Result>& results) {
  std::map<std::tuple<std::string, std::optional<Xnack>, std::string>, int> gpus_by_figure;
  for (const Result& result : results) {
    for (const Measurement& figure : result.measurements) {
      if (!result.gpu || !figure.is_alike_on_siblings()) continue;
      ++gpus_by_figure[{result.check, result.xnack, figure.name}];
    }
  }
  return std::ranges::count_if(gpus_by_figure, [](const auto& entry) { return entry.second > 1; });
}

}  // namespace

int rank_results(const std::filesystem::path& folder) {
  bool failed = !measure_old_laggards_again(folder);
  const Run all = as_one_run(read_records(folder));
  std::string text = all.is_virtual() ? rehearsal_notice(*all.start.virtual_node) + '\n' : "";
  for (const Laggard& laggard : laggards_of(all)) {
    const bool fails = fails_in(all, laggard);
    text +=
        fmt::format("{} {}\n", fails ? "FAIL" : "WARN", attributed(laggard.which, laggard.message));
    if (fails) {
      text += fmt::format("  To measure it again: ctest --test-dir {} -R {}\n",
                          shell_command({folder}), laggard.which.check);
    }
    failed = failed || fails;
  }
  const size_t compared = count_figures_with_siblings(all.results);
  fmt::print("{}{} measured on more than one GPU, by the latest run of each test\n",
             printable(text), counted(compared, "figure"));
  if (failed) return exit_code(Verdict::kFail);
  return compared == 0 ? kExitSkipped : 0;
}

int require_something_ran(const std::filesystem::path& folder) {
  Run chosen;
  for (const TestRecord& record : read_records(folder)) {
    if (!record.is_fresh) continue;
    for (const Result& result : record.run.results) chosen.apply({.body = result});
    if (record.run.verdict() == Verdict::kPass || was_only_skipped(record.run)) continue;
    fmt::print("{} has failed this ctest already\n", record.name);
    return 0;
  }
  chosen.apply({.body = RunFinished()});
  fmt::print("{}\n", chosen.results.empty() ? "nothing ran: no test of a check ran to its end"
                                            : chosen.verdict_reason());
  return exit_code(chosen.verdict());
}

}  // namespace gpuqual::ctest
