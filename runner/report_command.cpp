// `gpuqual report`: the reports of a run again, also of one that never ended.
#include <iostream>

#include "core/model/catalog.hpp"
#include "reports/formats.hpp"
#include "reports/timeline.hpp"
#include "runner/commands.hpp"

namespace gpuqual {

int report_command(const std::filesystem::path& folder, const std::optional<std::string>& format) {
  const Format& shown = find_format(format.value_or("text"));
  const Replay replay = replay_of(folder);
  Run run = run_from(replay);
  if (!run.finished()) {
    run.findings.push_back(make_finding("unfinished-run", std::nullopt, *run.cut_short));
  }
  const ReportSource source(run, replay);
  shown.write(source, std::cout);
  if (!format) write_reports(source, folder);
  return exit_code(run.verdict());
}

}  // namespace gpuqual
