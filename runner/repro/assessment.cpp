#include "runner/repro/assessment.hpp"

#include <algorithm>
#include <cmath>

namespace gpuqual::repro {
namespace {

double log_of_choices(int from, int chosen) {
  return std::lgamma(from + 1) - std::lgamma(chosen + 1) - std::lgamma(from - chosen + 1);
}

// Those with the most failures; of equals, those that took the fewest trials for them.
std::optional<Conditions> most_failing(const Trials& trials) {
  const std::optional<Status> symptom = symptom_of(trials);
  std::optional<Conditions> found;
  std::pair<int, double> most;
  for (const Trial& trial : trials) {
    if (trial.status != symptom) continue;
    const Tally own = tally(trials, trial.conditions);
    if (std::pair(own.failures, own.rate()) <= most) continue;
    most = {own.failures, own.rate()};
    found = trial.conditions;
  }
  return found;
}

// For each factor that can vary, the conditions that differ from `from` in it alone.
std::map<Factor, std::vector<Conditions>> neighbours(const Conditions& from,
                                                     const Subject& subject) {
  std::map<Factor, std::vector<Conditions>> found;
  const auto vary = [&](Factor factor, auto field, const auto& value) {
    if (from.*field != value) found[factor].emplace_back(from).*field = value;
  };
  for (const auto& mode : subject.modes) vary(Factor::kXnack, &Conditions::xnack, mode);
  for (const Seconds gap : subject.gaps) {
    if (gap == 0s || from.idle == 0s) vary(Factor::kIdle, &Conditions::idle, gap);
  }
  for (const auto& gpu : subject.gpus) {
    if (gpu) vary(Factor::kGpu, &Conditions::gpu, gpu);
  }
  if (subject.varies_sdma) vary(Factor::kSdma, &Conditions::sdma_off, !from.sdma_off);
  if (subject.varies_serialization) {
    vary(Factor::kSerialization, &Conditions::serialized, !from.serialized);
  }
  return found;
}

// How far conditions are from those of a plain run on one GPU.
int complexity(const Conditions& conditions) {
  return (conditions.xnack == Xnack::kOn) + (conditions.idle > 0s) + !conditions.gpu +
         conditions.sdma_off + conditions.serialized;
}

bool fails_as_well(const Tally& other, const Tally& known) {
  return other.failures > 0 && other.rate() >= known.rate() / 2 &&
         chance_of_split(known, other) > kSignificance;
}

Conditions simplify(const Conditions& failing, const Subject& subject, const Trials& trials) {
  for (const auto& [factor, others] : neighbours(failing, subject)) {
    for (const Conditions& other : others) {
      if (complexity(other) < complexity(failing) &&
          fails_as_well(tally(trials, other), tally(trials, failing))) {
        return simplify(other, subject, trials);
      }
    }
  }
  return failing;
}

Contrast contrast(Factor factor, const std::vector<Conditions>& others, const Tally& known,
                  const Trials& trials) {
  Contrast result{factor, others};
  result.tally = tally(trials, [&](const Conditions& conditions) {
    return std::ranges::find(others, conditions) != others.end();
  });
  result.chance = chance_of_split(known, result.tally);
  const auto is_futile = [&](const Conditions& other) { return tally(trials, other).is_futile(); };
  const auto is_covered = [&](const Conditions& other) {
    return tally(trials, other).trials > 0 || is_futile(other);
  };
  if (result.chance <= kSignificance && std::ranges::all_of(others, is_covered)) {
    result.effect = Effect::kFailsLess;
  } else if (fails_as_well(result.tally, known)) {
    result.effect = Effect::kStillFails;
  } else if (std::ranges::all_of(others, is_futile)) {
    result.effect = Effect::kUntestable;
  }
  return result;
}

}  // namespace

std::optional<Status> symptom_of(const Trials& trials) {
  const auto first =
      std::ranges::find_if(trials, [](const Trial& trial) { return is_failure(trial.status); });
  return first == trials.end() ? std::nullopt : std::optional(first->status);
}

Tally tally(const Trials& trials, const std::function<bool(const Conditions&)>& included) {
  const std::optional<Status> symptom = symptom_of(trials);
  Tally sum;
  for (const Trial& trial : trials) {
    if (!included(trial.conditions)) continue;
    const bool failed = trial.status == symptom;
    sum.failures += failed;
    ++(failed || trial.passed() ? sum.trials : sum.uncounted);
    sum.took += trial.took;
  }
  return sum;
}

Tally tally(const Trials& trials, const Conditions& conditions) {
  return tally(trials, [&](const Conditions& other) { return other == conditions; });
}

double chance_of_split(const Tally& more, const Tally& fewer) {
  const int failures = more.failures + fewer.failures;
  const double all_splits = log_of_choices(more.trials + fewer.trials, failures);
  double chance = 0;
  for (int share = more.failures; share <= std::min(failures, more.trials); ++share) {
    chance += std::exp(log_of_choices(more.trials, share) +
                       log_of_choices(fewer.trials, failures - share) - all_splits);
  }
  return std::min(chance, 1.0);
}

std::vector<Factor> Assessment::needs() const {
  std::vector<Factor> factors;
  for (const Contrast& contrast : contrasts) {
    // That it goes away with SDMA off, or when serialised, is a way round it and not a need.
    const bool is_default = (contrast.factor == Factor::kSdma && !smallest.sdma_off) ||
                            (contrast.factor == Factor::kSerialization && !smallest.serialized);
    if (contrast.effect == Effect::kFailsLess && !is_default) factors.push_back(contrast.factor);
  }
  return factors;
}

Tally Assessment::otherwise(const Trials& trials) const {
  const std::vector<Factor> needed = needs();
  return repro::tally(trials, [&](const Conditions& other) {
    const auto lacks = [&](Factor factor) {
      if (factor == Factor::kIdle) return (other.idle > 0s) != (smallest.idle > 0s);
      // All GPUs include the one that is needed.
      if (factor == Factor::kGpu && !other.gpu) return false;
      return describe(other, factor) != describe(smallest, factor);
    };
    return other.check == smallest.check && std::ranges::any_of(needed, lacks);
  });
}

std::optional<Assessment> assess(const std::vector<Subject>& subjects, const Trials& trials) {
  const std::optional<Conditions> failing = most_failing(trials);
  if (!failing) return std::nullopt;
  const Subject& subject = *std::ranges::find(subjects, failing->check, &Subject::check);
  Assessment assessment{simplify(*failing, subject, trials)};
  assessment.tally = tally(trials, assessment.smallest);
  for (const auto& [factor, others] : neighbours(assessment.smallest, subject)) {
    assessment.contrasts.push_back(contrast(factor, others, assessment.tally, trials));
  }
  return assessment;
}

}  // namespace gpuqual::repro
