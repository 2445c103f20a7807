// Chooses the next trial from those so far: first to find a failure, then to tell which of its
// conditions matter, and last to narrow the idle gap down. It runs nothing.
#include <algorithm>
#include <cmath>
#include <utility>

#include "core/base/lists.hpp"
#include "runner/repro/assessment.hpp"

namespace gpuqual::repro {
namespace {

// Even a failure that depends on nothing must be seen to repeat.
constexpr int kFewestFailures = 3;
constexpr int kHalvingsOfGap = 2;

struct Candidate {
  Conditions conditions;
  double share = 1;  // of the trials, relative to the others
};

// The likeliest conditions most often; each mix of XNACK and idle; and then one change at a time.
std::vector<Candidate> candidates_of(const Subject& subject) {
  const Conditions likeliest{.check = subject.check,
                             .seed = subject.seed,
                             .gpu = subject.gpus.front(),
                             .sdma_off = subject.sdma_off_is_likeliest,
                             .serialized = subject.serialized_is_likeliest,
                             .rivals = subject.rivals};
  std::vector<Candidate> candidates;
  const auto add = [&](double share, std::optional<Xnack> mode, Seconds gap) -> Conditions& {
    Conditions& added = candidates.emplace_back(Candidate{likeliest, share}).conditions;
    added.xnack = mode;
    added.idle = gap;
    return added;
  };
  for (const Seconds gap : subject.gaps) {
    for (const auto& mode : subject.modes) add(candidates.empty() ? 4 : 2, mode, gap);
  }
  const Seconds gap = *std::ranges::max_element(subject.gaps);
  for (const auto& mode : subject.modes) {
    for (const auto& gpu : subject.gpus) {
      if (gpu != likeliest.gpu) add(1, mode, gap).gpu = gpu;
    }
    if (subject.varies_sdma) add(1, mode, gap).sdma_off = !likeliest.sdma_off;
    if (subject.varies_serialization) add(1, mode, gap).serialized = !likeliest.serialized;
    if (subject.long_gap) add(0.5, mode, *subject.long_gap);
  }
  return candidates;
}

// Each is tried before any is repeated, since a hunt has no answer until then. After that, the one
// that is furthest behind its share; of equals, the first.
std::optional<Conditions> most_overdue(const std::vector<Candidate>& candidates,
                                       const Trials& trials) {
  std::optional<Conditions> chosen;
  std::pair<bool, double> soonest = {true, INFINITY};
  for (const Candidate& candidate : candidates) {
    const Tally so_far = tally(trials, candidate.conditions);
    const std::pair due(so_far.attempts() > 0, (so_far.attempts() + 1) / candidate.share);
    if (so_far.is_futile() || due >= soonest) continue;
    soonest = due;
    chosen = candidate.conditions;
  }
  return chosen;
}

Seconds mean_cost(const Tally& tally) { return (tally.took + 1ms) / std::max(tally.attempts(), 1); }

// The failing conditions take turns with their contrasts, so that a fault that comes and goes with
// time is not put down to a factor. Where a failure costs far more than a pass, contrasts get up to
// three turns to its one: the square root rule, which gives the most evidence for the time.
std::optional<Conditions> next_to_compare(const Assessment& assessment, const Trials& trials) {
  std::vector<const Contrast*> open;
  Seconds cost_of_open{};
  for (const Contrast& contrast : assessment.contrasts) {
    if (contrast.effect != Effect::kUndecided) continue;
    open.push_back(&contrast);
    cost_of_open += mean_cost(contrast.tally);
  }
  const Tally& failing = assessment.tally;
  if (failing.is_futile() || (open.empty() && failing.failures >= kFewestFailures)) {
    return std::nullopt;
  }
  if (open.empty()) return assessment.smallest;

  const Contrast& behind = **std::ranges::min_element(
      open, [](auto* a, auto* b) { return a->tally.attempts() < b->tally.attempts(); });
  const double turns = std::clamp(std::sqrt(mean_cost(failing) / cost_of_open), 1.0, 3.0);
  const bool only_lacks_coverage = behind.chance <= kSignificance;
  if (behind.tally.trials > turns * failing.trials && !only_lacks_coverage) {
    return assessment.smallest;
  }
  const auto others =
      list_of<Candidate>(behind.others, [&](const Conditions& other) { return Candidate{other}; });
  return most_overdue(others, trials);
}

// A gap is taken to be too short once two failures would have been expected of it.
std::optional<Conditions> next_shorter_gap(const Assessment& assessment, const Trials& trials) {
  const std::vector<Factor> needs = assessment.needs();
  if (assessment.smallest.idle == 0s || std::ranges::count(needs, Factor::kIdle) == 0) {
    return std::nullopt;
  }
  Conditions shorter = assessment.smallest;
  Seconds too_short = 0s;
  Seconds enough = shorter.idle;
  for (int halving = 0; halving < kHalvingsOfGap; ++halving) {
    shorter.idle = (too_short + enough) / 2;
    const Tally so_far = tally(trials, shorter);
    if (so_far.failures == 0 && so_far.attempts() * assessment.tally.rate() < 2) return shorter;
    (so_far.failures > 0 ? enough : too_short) = shorter.idle;
  }
  return std::nullopt;
}

}  // namespace

std::vector<Conditions> planned_conditions(const Subject& subject) {
  return list_of<Conditions>(candidates_of(subject), &Candidate::conditions);
}

std::optional<Conditions> next_trial(const std::vector<Subject>& subjects, const Trials& trials) {
  const std::optional<Assessment> assessment = assess(subjects, trials);
  // While a failure does not repeat, every other trial looks for conditions that serve better.
  const bool may_be_stray =
      assessment && assessment->tally.failures == 1 && assessment->tally.trials > kFewestFailures;
  if (assessment && !(may_be_stray && trials.size() % 2 == 0)) {
    const std::optional<Conditions> next = next_to_compare(*assessment, trials);
    return next ? next : next_shorter_gap(*assessment, trials);
  }
  std::vector<Candidate> candidates;
  for (const Subject& subject : subjects) {
    const std::vector<Candidate> own = candidates_of(subject);
    candidates.insert(candidates.end(), own.begin(), own.end());
  }
  return most_overdue(candidates, trials);
}

Seconds shortened_watchdog(Seconds full, const Conditions& conditions, const Trials& trials) {
  constexpr double kMargin = 4;
  constexpr Seconds kShortest = 5s;
  bool has_hung = false;
  std::optional<Seconds> longest_silence;
  for (const Trial& trial : trials) {
    // Any other factor may make healthy work slower.
    Conditions alike = trial.conditions;
    alike.idle = conditions.idle;
    has_hung = has_hung || (alike == conditions && trial.status == Status::kHang);
    if (trial.passed() && alike.check == conditions.check) {
      longest_silence = std::max(longest_silence.value_or(0s), trial.longest_silence);
    }
  }
  if (!has_hung || !longest_silence) return full;
  return std::min(full,
                  std::max(kShortest, Seconds(std::ceil(kMargin * longest_silence->count()))));
}

}  // namespace gpuqual::repro
