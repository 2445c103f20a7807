#include "runner/fleet/job.hpp"

#include <fmt/format.h>
#include <re2/re2.h>

#include <cmath>

#include "core/base/text.hpp"

namespace gpuqual::fleet {

std::filesystem::path script_path(const FleetRequest& request, const std::string& job_name) {
  return request.jobs_folder() / (job_name + ".sh");
}

std::filesystem::path output_path(const FleetRequest& request, const Node& node) {
  return request.jobs_folder() / (node.name + ".out");
}

// The script opens its own output: if Slurm could not, the job would fail without saying why.
// A network file system can take a moment to show a new file.
std::string job_script(const FleetRequest& request, const std::string& job_name) {
  constexpr const char* kScript = R"(#!/bin/sh
script={script}
output={jobs}/"$1".out
for pause in 1 2; do [ -e "$script" ] || sleep "$pause"; done
[ -e "$script" ] || exit {not_shared}
true >"$output" || exit {not_writable}
exec >"$output" 2>&1
exec {program} run --out {runs}/"$1" {options}
)";
  return fmt::format(kScript, fmt::arg("script", shell_command({script_path(request, job_name)})),
                     fmt::arg("jobs", shell_command({request.jobs_folder()})),
                     fmt::arg("runs", shell_command({request.runs_folder()})),
                     fmt::arg("program", shell_command({request.program})),
                     fmt::arg("options", shell_command(request.run_options)),
                     fmt::arg("not_shared", kExitNotShared),
                     fmt::arg("not_writable", kExitNotWritable));
}

// Of two options that are the same, sbatch takes the later.
Words sbatch_arguments(const FleetRequest& request, const std::string& job_name, const Node& node) {
  Words arguments = {"--partition=" + node.partition, "--mem=0",
                     fmt::format("--time={:.0f}", std::ceil(request.job_time / 1min))};
  if (node.gpus > 0) arguments.push_back(fmt::format("--gres=gpu:{}", node.gpus));
  arguments.insert(arguments.end(), request.sbatch_options.begin(), request.sbatch_options.end());
  arguments.insert(arguments.end(),
                   {"--job-name=" + job_name, "--nodelist=" + node.name, "--nodes=1", "--exclusive",
                    "--no-requeue", "--output=/dev/null", "--error=/dev/null",
                    script_path(request, job_name), node.name});
  return arguments;
}

void check_sbatch_option(const std::string& option) {
  if (!RE2::PartialMatch(option, "^--[a-z][a-z-]*(=|$)")) {
    throw std::invalid_argument(
        fmt::format("'{}' is not one long option, such as --account=ops", option));
  }
  if (RE2::PartialMatch(option,
                        "^--(array|clusters?|error|exclusive|job-name|nodelist|nodes|output|"
                        "oversubscribe|quiet|requeue|test-only|wait|wrap)(=|$)")) {
    throw std::invalid_argument(
        fmt::format("'{}' conflicts with how the jobs are placed and followed", option));
  }
  if (RE2::PartialMatch(option, "^--time(=|$)")) {
    throw std::invalid_argument("give the time limit with --job-time");
  }
}

}  // namespace gpuqual::fleet
