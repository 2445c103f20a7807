// `gpuqual report`: the reports of a run again, also of one that never ended.
#include <iostream>

#include "core/base/text.hpp"
#include "core/model/finding.hpp"
#include "reports/formats.hpp"
#include "reports/timeline.hpp"
#include "runner/command_line/command.hpp"

namespace gpuqual::cli {
namespace {

// Prints one format, or without one writes them all into the folder again.
int report_again(const std::filesystem::path& folder, const std::optional<std::string>& format) {
  const Format shown = find_format(format.value_or("text"));
  const Replay replay = replay_of(folder);
  Run run = run_from(replay);
  if (!run.finished()) {
    run.findings.push_back(make_finding(kind::kUnfinishedRun, std::nullopt, *run.cut_short));
  }
  const ReportSource source(run, replay);
  shown.write(source, std::cout);
  if (!format) write_reports(source, folder);
  return exit_code(run.verdict());
}

Action declare_report(CLI::App& command, const Words& /*words*/) {
  const auto folder = std::make_shared<std::string>();
  const auto format = std::make_shared<std::optional<std::string>>();
  command.add_option("DIR", *folder, "The run's --out folder")->required();
  add_value(command, "--format", join(format_names(), "|"), "Only print this one",
            [format](Text text) { *format = text; });
  return [folder, format] { return report_again(*folder, *format); };
}

}  // namespace

const Command kReportCommand{
    .name = "report",
    .purpose = "Write a run's reports again, also if it never ended",
    .examples = {"gpuqual report results", "gpuqual report results --format junit",
                 "gpuqual report results --format html > report.html"},
    .declare = declare_report};

}  // namespace gpuqual::cli
