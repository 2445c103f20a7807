// One trial of a check.

#include <fmt/format.h>

#include <csignal>
#include <iostream>

#include "core/base/files.hpp"
#include "core/judge/run.hpp"
#include "core/model/option_table.hpp"
#include "runner/repro/attempt.hpp"
#include "runner/supervisor/lane.hpp"
#include "runner/supervisor/threads.hpp"

namespace gpuqual::repro {
namespace {

// Waits for the run to end, and passes on what it says of a process that it holds.
// Returns its last line.
std::string follow_run(Child& run, const Attempt& attempt) {
  std::string last_line;
  bool holding = false;
  try {
    while (!run.output().ended() && !(holding && interruption())) {
      if (!holding) attempt.budget.check();
      last_line = run.output().read_line(100ms).value_or(last_line);
      if (const auto notice = holding ? std::nullopt : read_text(attempt.folder / kHoldFile)) {
        holding = true;
        std::cout << *notice << std::endl;
      }
    }
  } catch (const HuntOver&) {
    // The run gets no SIGKILL: it may have power settings to put back.
    kill(run.pid(), SIGINT);
    run.wait(kTimeToDie);
    throw;
  }
  if (holding) kill(run.pid(), SIGINT);
  run.wait(kTimeToDie);
  return last_line;
}

// The worst result, where a skip on one GPU does not hide a pass on another.
Result outcome_of(const Run& run, const Conditions& conditions) {
  const auto rank = [](const Result& result) {
    return result.status == Status::kSkip ? -1 : static_cast<int>(result.status);
  };
  const auto is_rival = [&](const Result& result) {
    const Rivals& rivals = conditions.rivals;
    return (rivals.siblings && conditions.gpu && result.gpu && result.gpu != conditions.gpu) ||
           (rivals.xnack_off && conditions.xnack == Xnack::kOn && result.xnack == Xnack::kOff);
  };
  std::optional<Result> worst;
  for (Result result : run.results) {
    // The tests of its fixtures say nothing of it.
    if (result.condition && result.check != conditions.check && !is_failure(result.status))
      continue;
    if (is_rival(result)) {
      if (!result.measurements.empty() || result.status < Status::kBlocked) continue;
      // With nothing to lag behind, a pass would not be earned.
      result.message =
          fmt::format("{} gave no figure to compare with: {}", place_of(result), result.message);
      result.status = Status::kBlocked;
    }
    if (!worst || rank(result) > rank(*worst)) worst = result;
  }
  return worst.value_or(Result{{}, Status::kBlocked, run.verdict_reason()});
}

// A trial reads a copy of the text that the hunt has: the file may have changed, or been a pipe.
std::optional<std::string> copy_for_trial(const std::optional<TextFile>& file,
                                          const std::filesystem::path& copy) {
  if (!file) return std::nullopt;
  create_folder(copy.parent_path());
  write_whole(copy, [&](std::ostream& out) { out << file->text; });
  return copy;
}

}  // namespace

RunOptions options_for(const Conditions& conditions, const RunOptions& of_hunt) {
  Case with_rivals{conditions.check, conditions.gpu, conditions.xnack};
  if (conditions.rivals.siblings) with_rivals.gpu.reset();
  if (conditions.rivals.xnack_off && conditions.xnack == Xnack::kOn) with_rivals.xnack.reset();
  RunOptions options = options_to_repeat(of_hunt, with_rivals, conditions.seed);
  options.checks.idle_seconds = conditions.idle.count();
  return options;
}

Trial attempt_check(const Attempt& attempt, const RunOptions& options, const Site& site) {
  RunOptions trial = options_for(attempt.conditions, options);
  trial.timeout = attempt.watchdog;
  trial.hold = options.hold;
  trial.out = std::filesystem::absolute(attempt.folder);
  trial.config = copy_for_trial(site.config_file(), *trial.out / "config.toml");
  trial.baseline = copy_for_trial(site.baseline_file(), *trial.out / "baseline.toml");
  std::vector<std::string> command = run_arguments(trial);
  // Left out as the default, it would give a user's silent test the time that ctest does.
  if (!trial.tests.empty() && trial.timeout == RunOptions::kDefaultTimeout)
    command.insert(command.begin() + 1, {"--timeout", fmt::format("{:g}s", trial.timeout.count())});
  command.insert(command.begin(), gpuqual_program("gpuqual"));

  const auto began = Clock::now();
  Child child(command, runtime_settings(attempt.conditions));
  const std::string last_line = follow_run(child, attempt);
  const std::optional<Exit> exit = child.wait();
  if (exit && exit->code == kExitBadInput) throw HuntOver("a trial cannot start: " + last_line);

  const Result result = outcome_of(read_run(attempt.folder), attempt.conditions);
  return {.conditions = attempt.conditions,
          .status = result.status,
          .message = result.message,
          .longest_silence = since(began) - attempt.conditions.idle};
}

}  // namespace gpuqual::repro
