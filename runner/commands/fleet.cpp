// `gpuqual fleet`: qualifies Slurm nodes, and says which to drain.
#include "core/model/run_options.hpp"
#include "runner/command_line/run_parser.hpp"
#include "runner/fleet/job.hpp"

namespace gpuqual::cli {
namespace {

// Six times what a round of `standard` should take.
constexpr Seconds kTimeForARound = 30min;
constexpr Seconds kTimeInTheQueue = 30min;

// Returns the time for which the run is to repeat itself.
Seconds check_run_options(const Words& options) {
  const PassedOptions passed = parse_passed_options(options);
  for (const auto& [name, value] : passed.given) {
    const RunOption* option = find_run_option(name);
    if (option != nullptr && (option->uses & kInFleet) == 0)
      throw std::invalid_argument(name + " is not for a fleet's runs");
  }
  return passed.run.effective_duration();
}

std::string not_empty(Text text) {
  if (text.empty()) throw std::invalid_argument("it is empty");
  return text;
}

Seconds parse_limit(Text text) {
  const Seconds limit = parse_duration(text);
  if (limit < 1s) throw std::invalid_argument("no job can end in under a second");
  return limit;
}

void add_fleet_options(CLI::App& command, fleet::FleetRequest& request) {
  add_value(command, "--partition", "NAME", "Qualify the nodes of this Slurm partition",
            [&](Text text) { request.partition = not_empty(text); });
  add_value(command, "--nodes", "LIST", "Qualify these nodes, such as 'gpu[01-16]'",
            [&](Text text) { request.nodes = not_empty(text); });
  add_value(command, "--out", "DIR", "A folder that the nodes share, for the runs and the result",
            [&](Text text) { request.out = absolute(parse_folder(text)); })
      ->required();
  add_value(command, "--job-time", "TIME", "Each job's time limit (default: 30m more than a soak)",
            [&](Text text) { request.job_time = parse_limit(text); });
  add_value(command, "--deadline", "TIME", "Stop waiting (default: 30m more than --job-time)",
            [&](Text text) { request.deadline = parse_limit(text); });
  add_value(command, "--sbatch", "OPTION", "Pass this on, such as --sbatch=--account=ops",
            [&](Text text) {
              fleet::check_sbatch_option(text);
              request.sbatch_options.push_back(text);
            })
      ->take_all();
  add_value(command, "--program", "PATH", "gpuqual on the nodes (default: where this one is)",
            [&](Text text) { request.program = not_empty(text); });
  command.add_flag("--drain", request.drain, "Also run the commands that drain nodes");
  command.add_flag("--json", request.json, "Print JSON");
}

Action declare_fleet(CLI::App& command, const Words& words) {
  const auto request = std::make_shared<fleet::FleetRequest>();
  add_fleet_options(command, *request);
  return [request, words] {
    if (request->partition.empty() && request->nodes.empty()) {
      throw std::invalid_argument("give --partition or --nodes");
    }
    request->run_options = words_after_dashes(words).value_or(Words());
    const Seconds soak = check_run_options(request->run_options);
    if (request->job_time == 0s) request->job_time = soak + kTimeForARound;
    if (request->job_time <= soak) {
      throw std::invalid_argument("--job-time must be longer than the runs' --duration");
    }
    if (request->deadline == 0s) request->deadline = request->job_time + kTimeInTheQueue;
    if (request->program.empty()) request->program = gpuqual_program("gpuqual");
    return fleet::qualify_fleet(*request);
  };
}

}  // namespace

const Command kFleetCommand{
    .name = "fleet",
    .purpose = "Qualify Slurm nodes, and say which to drain: [-- OPTIONS OF RUN]",
    .examples = {"gpuqual fleet --partition mi250 --out /shared/week-12 -- --level standard",
                 "gpuqual fleet --nodes 'gpu[01-16]' --out /shared/rack-1 --drain",
                 "gpuqual fleet --partition gpu --out burn-in --sbatch=--reservation=maint -- "
                 "--duration 8h"},
    .declare = declare_fleet,
    .takes_program = true};

}  // namespace gpuqual::cli
