// What the trials so far show. It is worked out afresh after each, so that one odd trial is
// outweighed by later ones, and a hunt can be stopped at any moment.
#pragma once

#include <functional>

#include "runner/repro/trial.hpp"

namespace gpuqual::repro {

// Strict, because the test is put again after each trial, and for several factors.
constexpr double kSignificance = 0.01;

struct Tally {
  int failures = 0;
  int trials = 0;
  int uncounted = 0;  // blocked, skipped, or failed in another way than the one that is hunted
  Seconds took{};

  int attempts() const { return trials + uncounted; }
  double rate() const { return trials > 0 ? 1.0 * failures / trials : 0; }
  // Trying again would only give more that cannot be counted.
  bool is_futile() const { return uncounted >= trials + 2; }
};

// The status of the first failure. Only failures like it are counted.
std::optional<Status> symptom_of(const Trials& trials);

Tally tally(const Trials& trials, const std::function<bool(const Conditions&)>& included);
Tally tally(const Trials& trials, const Conditions& conditions);

// Fisher's exact test, one-sided: the chance that `more` would get at least its share of the
// failures if both failed equally often.
double chance_of_split(const Tally& more, const Tally& fewer);

enum class Effect { kUndecided, kFailsLess, kStillFails, kUntestable };

// The failing conditions against those that differ from them in one factor.
struct Contrast {
  Factor factor;
  std::vector<Conditions> others;  // several only for the GPU
  Tally tally;
  double chance = 1;
  Effect effect = Effect::kUndecided;
};

struct Assessment {
  Conditions smallest;  // the plainest conditions that are known to fail as well
  Tally tally;
  std::vector<Contrast> contrasts;

  // What must be added to a plain run for it to fail, as far as the counts show.
  std::vector<Factor> needs() const;
  // The trials that lacked any of that.
  Tally otherwise(const Trials& trials) const;
};

// None while nothing has failed.
std::optional<Assessment> assess(const std::vector<Subject>& subjects, const Trials& trials);

// What the search tries of a subject while nothing has failed.
std::vector<Conditions> planned_conditions(const Subject& subject);

// The trial to run next. None when there is nothing more to learn, or nothing can run.
std::optional<Conditions> next_trial(const std::vector<Subject>& subjects, const Trials& trials);

// `full`, or less where these conditions have hung before and passing trials were quick.
Seconds shortened_watchdog(Seconds full, const Conditions& conditions, const Trials& trials);

}  // namespace gpuqual::repro
