// `gpuqual diagnose`: explains a log or a trace.
#include "diagnosis/diagnose.hpp"

#include <iostream>

#include "runner/command_line/command.hpp"

namespace gpuqual::cli {
namespace {

Action declare_diagnose(CLI::App& command, const Words& /*words*/) {
  const auto path = std::make_shared<std::string>();
  command.add_option("FILE", *path, "Plain or gzip; - for standard input")->required();
  const auto json = std::make_shared<bool>();
  command.add_flag("--json", *json, "As JSON");
  return [path, json] { return diagnose(*path, *json, std::cout); };
}

}  // namespace

const Command kDiagnoseCommand{
    .name = "diagnose",
    .purpose = "Explain a kernel log, a runtime's stderr or a profiler trace",
    .examples = {"sudo dmesg | gpuqual diagnose -", "gpuqual diagnose --json trace.json.gz"},
    .declare = declare_diagnose};

}  // namespace gpuqual::cli
