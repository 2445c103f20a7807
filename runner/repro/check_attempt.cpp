// One trial of a check.
#include <fmt/core.h>

#include <csignal>
#include <iostream>

#include "core/judge/run.hpp"
#include "runner/repro/attempt.hpp"
#include "runner/supervisor/hold.hpp"
#include "runner/supervisor/lane.hpp"

namespace gpuqual::repro {
namespace {

// Waits for the run to end, and passes on what it says of a process that it holds.
// Returns its last line.
std::string follow_run(Child& run, const TimeBudget& budget) {
  std::string last_line;
  bool holding = false;
  try {
    while (!run.output().ended() && !(holding && interruption())) {
      if (!holding) budget.check();
      const std::optional<std::string> line = run.output().read_line(100ms);
      if (!line) continue;
      last_line = *line;
      holding = holding || line->starts_with(kHoldNotice);
      if (holding) std::cout << *line << std::endl;
    }
  } catch (const HuntOver&) {
    // Not SIGKILL: it may have power settings to put back.
    kill(run.pid(), SIGINT);
    run.wait(kTimeToDie);
    throw;
  }
  if (holding) kill(run.pid(), SIGINT);
  run.wait(kTimeToDie);
  return last_line;
}

// The worst result, where a skip on one GPU does not hide a pass on another.
Result outcome_of(const Run& run) {
  const auto rank = [](const Result& result) {
    return result.status == Status::kSkip ? -1 : static_cast<int>(result.status);
  };
  if (run.results.empty()) return {{}, Status::kBlocked, run.verdict_reason()};
  return *std::max_element(run.results.begin(), run.results.end(),
                           [&](const Result& a, const Result& b) { return rank(a) < rank(b); });
}

}  // namespace

std::vector<std::string> run_arguments(const Conditions& conditions, RunOptions options) {
  options.checks.idle_seconds = conditions.idle.count();
  return options.repeat_arguments({conditions.check, conditions.gpu, conditions.xnack},
                                  conditions.seed);
}

Trial attempt_check(const Attempt& attempt, const RunOptions& options) {
  RunOptions inheriting_site = options;
  inheriting_site.checks.config.reset();
  inheriting_site.checks.baseline.reset();
  std::vector<std::string> command = run_arguments(attempt.conditions, inheriting_site);
  command.insert(command.begin(), sibling_program("gpuqual"));
  command.insert(command.end(), {"--timeout", fmt::format("{:f}", attempt.watchdog.count()),
                                 "--out", std::filesystem::absolute(attempt.folder)});
  if (options.hold) command.emplace_back("--hold");

  const auto began = Clock::now();
  Child child(command, runtime_settings(attempt.conditions));
  const std::string last_line = follow_run(child, attempt.budget);
  const std::optional<Exit> exit = child.wait();
  if (exit && exit->code == kExitBadInput) throw HuntOver("a trial cannot start: " + last_line);

  const Result result = outcome_of(read_run(attempt.folder));
  return {.conditions = attempt.conditions,
          .status = result.status,
          .message = result.message,
          .longest_silence = since(began) - attempt.conditions.idle};
}

}  // namespace gpuqual::repro
