#include "runner/repro/trial_runner.hpp"

#include <fmt/core.h>

#include "core/profiles/architecture.hpp"
#include "runner/repro/assessment.hpp"
#include "runner/supervisor/lane.hpp"

namespace gpuqual::repro {

void TimeBudget::check() const {
  if (const auto interrupted = interruption()) throw HuntOver(*interrupted);
  if (since(began_) < total_) return;
  throw HuntOver(
      fmt::format("the budget of {:g} s ran out; --duration gives more", total_.count()));
}

TrialRunner::~TrialRunner() {
  std::error_code ignored;
  if (!hunt_.lost_gpu) std::filesystem::remove_all(folder_ / "probe", ignored);
}

Trial TrialRunner::run(const Conditions& conditions) {
  const auto began = Clock::now();
  const HuntRequest& request = hunt_.request;
  const bool is_command = conditions.check.empty();
  // A check confirms its mode itself. A program that is refused XNACK just runs without it.
  if (is_command && conditions.xnack == Xnack::kOn) {
    if (const auto reason = why_no_xnack_on(conditions.gpu)) {
      return {conditions, Status::kBlocked, *reason};
    }
  }
  const Seconds full = request.run.timeout;
  const Attempt attempt{conditions,
                        request.given.contains("--timeout")
                            ? full
                            : shortened_watchdog(full, conditions, hunt_.trials),
                        folder_ / fmt::format("trial-{:03}", hunt_.trials.size() + 1), budget_};

  give_work(conditions.gpu);
  Trial trial;
  try {
    trial = is_command ? attempt_command(attempt, hunt_)
                       : attempt_check(attempt, request.run, request.site);
  } catch (const std::exception&) {
    std::filesystem::remove_all(attempt.folder);
    throw;
  }
  trial.took = since(began);
  if (is_failure(trial.status)) {
    trial.folder = attempt.folder.filename();
  } else {
    std::filesystem::remove_all(attempt.folder);
  }
  return trial;
}

Trial TrialRunner::probe(std::optional<int> gpu, Xnack mode) {
  // The user's timeout may suit a tiny program, and not the start of a runtime.
  constexpr Seconds kLeastPatience = 15s;
  budget_.check();
  const std::filesystem::path folder = folder_ / "probe";
  std::filesystem::remove_all(folder);
  const RunOptions plain{.checks = {.gpus = hunt_.request.run.checks.gpus}};
  return attempt_check({{.check = kProbeCheck, .gpu = gpu, .xnack = mode},
                        std::max(kLeastPatience, hunt_.request.run.timeout),
                        folder,
                        budget_},
                       plain, hunt_.request.site);
}

// Time in a hang, or between trials, is idle time too. Work just before each trial makes its gap
// the only one, and shows that the GPU has survived the last.
void TrialRunner::give_work(std::optional<int> gpu) {
  Trial answer = probe(gpu, Xnack::kOff);
  if (is_failure(answer.status)) {
    hunt_.notes.insert(fmt::format("{} failed between trials: {}", kProbeCheck, answer.message));
    answer = probe(gpu, Xnack::kOff);
  }
  if (answer.passed()) {
    if (constexpr Seconds kSlowStart = 3s; answer.longest_silence > kSlowStart) {
      hunt_.notes.insert(fmt::format(
          "a GPU process can take over {:g} s here; its start adds to each gap, also to 'no idle'",
          kSlowStart.count()));
    }
    return;
  }
  hunt_.lost_gpu = is_failure(answer.status);
  const std::string which = gpu ? fmt::format("GPU {}", *gpu) : "a GPU";
  throw HuntOver(hunt_.lost_gpu
                     ? fmt::format("{} does not answer: {} failed twice", which, kProbeCheck)
                     : fmt::format("{} cannot be given work: {}", which, answer.message));
}

std::optional<std::string> TrialRunner::why_no_xnack_on(std::optional<int> gpu) {
  if (const auto known = xnack_refusals_.find(gpu); known != xnack_refusals_.end()) {
    return known->second;
  }
  std::optional<std::string>& refusal = xnack_refusals_[gpu];
  for (const Gpu& used : hunt_.gpus_of({.gpu = gpu})) {
    if (!refusal) refusal = why_no_xnack(used, hunt_.node);
  }
  if (refusal) return refusal;
  give_work(gpu);
  const Trial answer = probe(gpu, Xnack::kOn);
  if (!answer.passed() && !is_failure(answer.status)) refusal = answer.message;
  return refusal;
}

}  // namespace gpuqual::repro
