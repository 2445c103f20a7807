#include "runner/fleet/standouts.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <functional>

#include "core/base/text.hpp"
#include "core/judge/compare/wording.hpp"

namespace gpuqual::fleet {

RunComparison compare_whole_runs(std::vector<RunDigest>& runs) {
  const auto is_virtual = std::mem_fn(&RunDigest::is_virtual);
  const size_t left_out =
      std::all_of(runs.begin(), runs.end(), is_virtual) ? 0 : std::erase_if(runs, is_virtual);
  RunComparison comparison = compare_fleet(runs);
  if (left_out > 0) {
    comparison.notes.push_back(counted(left_out, "virtual run") + " left out among real ones");
  }
  return comparison;
}

std::vector<std::string> describe_standouts(const RunComparison& comparison) {
  std::vector<std::string> lines;
  for (const SuspectRun& suspect : suspects_of(comparison)) {
    if (suspect.run->verdict == Verdict::kFail || suspect.outliers.empty()) continue;
    const Outlier& worst = *suspect.outliers.front();
    const size_t more = suspect.outliers.size() - 1;
    lines.push_back(fmt::format("{}, {}: {}{}", suspect.run->start.host,
                                describe_within_run(worst.where), describe(worst),
                                more > 0 ? fmt::format(", and {} more", more) : ""));
  }
  for (const OddSetting& odd : comparison.odd_settings) {
    std::set<std::string> hosts;
    for (const RunPart& part : odd.where) hosts.insert(part.run->start.host);
    lines.push_back(some_of(hosts) + ": " + describe(odd));
  }
  return lines;
}

}  // namespace gpuqual::fleet
