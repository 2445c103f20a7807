#include "runner/repro/trial_runner.hpp"

#include <fmt/format.h>

#include "core/profiles/architecture.hpp"
#include "runner/repro/assessment.hpp"
#include "runner/repro/untried.hpp"
#include "runner/supervisor/lane.hpp"

namespace gpuqual::repro {

void TimeBudget::check() const {
  if (const auto interrupted = interruption()) throw HuntOver(*interrupted);
  if (since(began_) < total_) return;
  throw HuntOver(
      fmt::format("the budget of {:g} s ran out; --duration gives more", total_.count()));
}

void TimeBudget::require_room_for(Seconds time) const {
  check();
  if (since(began_) + time <= total_) return;
  throw HuntOver(fmt::format(
      "the budget of {:g} s has no room for another trial; --duration gives more", total_.count()));
}

TrialRunner::~TrialRunner() {
  std::error_code ignored;
  if (!hunt_.lost_gpu) std::filesystem::remove_all(folder_ / "probe", ignored);
}

Attempt TrialRunner::attempt_for(const Conditions& conditions) const {
  const Seconds full = hunt_.request.run.timeout;
  return {conditions,
          hunt_.request.given.contains("--timeout")
              ? full
              : shortened_watchdog(full, conditions, hunt_.trials),
          folder_ / fmt::format("trial-{:03}", hunt_.trials.size() + 1), budget_,
          reproducing_command(conditions, hunt_)};
}

Trial TrialRunner::run(const Conditions& conditions) {
  // Once there is an answer, no trial begins unless it has the time to show whether it ends.
  if (!symptom_of(hunt_.trials) && untried_conditions(hunt_.subjects, hunt_.trials).empty()) {
    budget_.require_room_for(time_allowed(conditions, hunt_.trials).value_or(0s));
  }
  const auto began = Clock::now();
  const bool is_command = conditions.check.empty();
  // A check confirms its mode itself. A program that is refused XNACK just runs without it.
  if (is_command && conditions.xnack == Xnack::kOn) {
    if (const auto refusal = refusal_of_xnack_on(conditions.gpu)) {
      return {conditions, refusal->status, refusal->message};
    }
  }
  const Attempt attempt = attempt_for(conditions);
  give_work(conditions.rivals.siblings ? std::nullopt : conditions.gpu);
  Trial trial;
  try {
    trial = is_command ? attempt_command(attempt, hunt_)
                       : attempt_check(attempt, hunt_.request.run, hunt_.request.site);
  } catch (const HuntOver&) {
    note_if_overdue(attempt, since(began));
    if (!hunt_.unfinished || !hunt_.unfinished->folder) std::filesystem::remove_all(attempt.folder);
    throw;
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

// A trial that hangs while it prints escapes the watchdog, and only the end of the hunt stops it.
void TrialRunner::note_if_overdue(const Attempt& attempt, Seconds took) {
  const Conditions& conditions = attempt.conditions;
  const std::optional<Seconds> allowed = time_allowed(conditions, hunt_.trials);
  if (symptom_of(hunt_.trials) || took < allowed.value_or(conditions.idle)) return;
  Trial trial{conditions, Status::kBlocked,
              fmt::format("it had run for {:.1f} s when the hunt stopped", took.count()), took};
  if (allowed) {
    trial.message += fmt::format(", and by those that passed {:.1f} s is ample", allowed->count());
  }
  if (exists(attempt.folder / "report.json")) trial.folder = attempt.folder.filename();
  hunt_.unfinished = trial;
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

std::optional<Trial> TrialRunner::refusal_of_xnack_on(std::optional<int> gpu) {
  if (const auto known = xnack_refusals_.find(gpu); known != xnack_refusals_.end()) {
    return known->second;
  }
  std::optional<Trial>& refusal = xnack_refusals_[gpu];
  for (const Gpu& used : hunt_.gpus_of({.gpu = gpu})) {
    const std::optional<std::string> reason = why_no_xnack(used, hunt_.node);
    if (reason && !refusal) refusal = Trial{.status = Status::kSkip, .message = *reason};
  }
  if (refusal) return refusal;
  give_work(gpu);
  const Trial answer = probe(gpu, Xnack::kOn);
  if (!answer.passed() && !is_failure(answer.status)) refusal = answer;
  return refusal;
}

}  // namespace gpuqual::repro
