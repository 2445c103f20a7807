// The test `Siblings`.
#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "fixtures/node/sysfs.hpp"
#include "fixtures/process/child.hpp"
#include "fixtures/site/site.hpp"
#include "reports/formats.hpp"
#include "reports/journal.hpp"
#include "reports/text.hpp"
#include "runner/ctest/ctest.hpp"
#include "runner/ranking.hpp"

namespace gpuqual::ctest {
namespace {

// Results older than the test list are of another node, or of other options.
Run latest_results(const std::filesystem::path& folder) {
  const auto listed = std::filesystem::last_write_time(folder / kTestList);
  Run all;
  std::map<int, Gpu> gpus;
  for (const std::filesystem::path& results : sysfs::list(folder / kResults)) {
    std::error_code no_run;
    if (std::filesystem::last_write_time(results / kJournalName, no_run) < listed) continue;
    const Run run = read_run(results);
    all.start = run.start;
    for (const Gpu& gpu : run.node.gpus) gpus.try_emplace(gpu.index, gpu);
    all.results.insert(all.results.end(), run.results.begin(), run.results.end());
  }
  for (const auto& [index, gpu] : gpus) all.node.gpus.push_back(gpu);
  return all;
}

size_t count_figures_with_siblings(const std::vector<Result>& results) {
  std::map<std::tuple<std::string, std::optional<Xnack>, std::string>, int> gpus_by_figure;
  for (const Result& result : results) {
    for (const Measurement& figure : result.measurements) {
      if (!result.gpu || !figure.ranking || !figure.ranking->among_siblings) continue;
      ++gpus_by_figure[{result.check, result.xnack, figure.name}];
    }
  }
  return std::count_if(gpus_by_figure.begin(), gpus_by_figure.end(),
                       [](const auto& entry) { return entry.second > 1; });
}

}  // namespace

int rank_results(const std::filesystem::path& folder) {
  const Run all = latest_results(folder);
  use_site_of(all.start);
  std::string text = all.is_virtual() ? rehearsal_notice(*all.start.virtual_node) + '\n' : "";
  bool failed = false;
  for (const Laggard& laggard : find_laggards(all.results, all.node.gpus)) {
    const bool fails = laggard.behind == Behind::kSiblings || all.start.strict;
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

}  // namespace gpuqual::ctest
