#include "core/base/text.hpp"
#include "reports/formats.hpp"
#include "runner/command_line/command.hpp"
#include "runner/commands.hpp"

namespace gpuqual::cli {
namespace {

Action declare_report(CLI::App& command, const Words& /*words*/) {
  const auto folder = std::make_shared<std::string>();
  const auto format = std::make_shared<std::optional<std::string>>();
  command.add_option("DIR", *folder, "The run's --out folder")->required();
  const std::string purpose = "Only print this one: " + join(format_names());
  add_value(command, "--format", "FORMAT", purpose.c_str(),
            [format](Text text) { *format = text; });
  return [folder, format] { return report_command(*folder, *format); };
}

const Registration kReport({.place = 60,
                            .name = "report",
                            .purpose = "Write a run's reports again, also if it never ended",
                            .examples = {"gpuqual report results",
                                         "gpuqual report results --format junit",
                                         "gpuqual report results --format html > report.html"},
                            .declare = declare_report});

}  // namespace
}  // namespace gpuqual::cli
