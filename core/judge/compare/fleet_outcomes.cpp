
#include <algorithm>
#include <unordered_map>

#include "core/judge/compare/fleet.hpp"
#include "core/judge/compare/wording.hpp"

namespace gpuqual {
namespace {

// Peers share a slot, since some checks run only on the first die or partition of a package.
class FleetOutcomes {
 public:
  FleetOutcomes(const FleetKinds& kinds, RunComparison& fleet) : kinds_(kinds), fleet_(fleet) {
    for (const RunDigest& run : fleet.runs) count(run);
    for (const auto& [peers, tally] : tallies_) {
      Slot& slot = slots_[{peers.kind, peers.slot}];
      if (2 * tally.ran >= slot.members) slot.usual_checks.push_back(peers.key);
    }
    for (auto& [which, slot] : slots_) std::ranges::sort(slot.usual_checks);
  }

  void judge() {
    std::set<std::string> alone;
    for (const RunDigest& run : fleet_.runs) {
      judge_verdict(run);
      const size_t compared_before = fleet_.results_compared;
      judge_outcomes(run);
      if (fleet_.results_compared == compared_before) alone.insert(describe(RunPart{&run}));
    }
    if (!alone.empty()) {
      fleet_.notes.push_back("No other run has the GPUs and the checks of " + some_of(alone));
    }
    if (!common_warnings_.empty()) {
      fleet_.notes.push_back("Warning on most like GPUs, and so no outlier: " +
                             some_of(common_warnings_));
    }
  }

 private:
  struct Tally {
    size_t ran = 0;
    size_t warned = 0;
  };

  struct Slot {
    size_t members = 0;
    std::vector<const CheckKey*> usual_checks;  // that at least half ran
  };

  static std::vector<int> parts_of(const RunDigest& run) {
    std::vector<int> parts = {kWholeNode};
    for (const Gpu& gpu : run.node.gpus) parts.push_back(gpu.index);
    return parts;
  }

  void count(const RunDigest& run) {
    for (const int gpu : parts_of(run)) ++slots_[{*kinds_.of({&run, gpu}), gpu}].members;
    for (const Finding& finding : run.findings) {
      if (finding.severity == Severity::kWarn) warned_runs_[finding.kind].insert(&run);
    }
    for (const CheckOutcome& outcome : run.outcomes) {
      const auto kind = kinds_.of({&run, outcome.gpu});
      if (!kind || !outcome.ran()) continue;
      Tally& tally = tallies_[{outcome.key, *kind, outcome.gpu}];
      ++tally.ran;
      if (outcome.status == Status::kWarn) ++tally.warned;
    }
  }

  void judge_verdict(const RunDigest& run) {
    if (const auto problem = problem_of_verdict(run)) fleet_.problems.push_back(*problem);
    // The kernel log and the RAS counters give warnings that no result shows.
    for (const Finding& finding : run.findings) {
      if (finding.severity != Severity::kWarn) continue;
      if (2 * warned_runs_.at(finding.kind).size() > fleet_.runs.size()) continue;
      fleet_.problems.push_back(
          {{&run, run.gpu_at(finding.pci)}, "rare-finding", describe_briefly(finding)});
    }
  }

  void judge_outcome(const RunDigest& run, const CheckOutcome& outcome) {
    const auto add = [&](Deviation kind) {
      fleet_.outliers.push_back(
          {{&run, outcome.gpu}, kind, outcome.key, std::nullopt, outcome.status});
    };
    if (is_failure(outcome.status)) add(Deviation::kFailing);
    const auto kind = kinds_.of({&run, outcome.gpu});
    if (!kind) return;
    const Tally& tally = tallies_.at({outcome.key, *kind, outcome.gpu});
    if (tally.ran < 2) return;
    ++fleet_.results_compared;
    if (outcome.status != Status::kWarn) return;
    if (2 * tally.warned <= tally.ran) {
      add(Deviation::kWarning);
    } else {
      common_warnings_.insert(outcome.key->check);
    }
  }

  void judge_outcomes(const RunDigest& run) {
    std::map<int, std::vector<const CheckKey*>> ran;
    for (const CheckOutcome& outcome : run.outcomes) {
      if (!outcome.ran()) continue;
      judge_outcome(run, outcome);
      ran[outcome.gpu].push_back(outcome.key);
    }
    for (const int gpu : parts_of(run)) {
      std::ranges::sort(ran[gpu]);
      std::vector<const CheckKey*> missing;
      std::ranges::set_difference(slots_.at({*kinds_.of({&run, gpu}), gpu}).usual_checks, ran[gpu],
                                  std::back_inserter(missing));
      if (missing.empty()) continue;
      fleet_.problems.push_back(
          {{&run, gpu}, "missing-results", "its like ran, and it did not: " + some_of(missing)});
    }
  }

  const FleetKinds& kinds_;
  RunComparison& fleet_;
  std::unordered_map<Peers<CheckKey>, Tally, Peers<CheckKey>::Hash> tallies_;
  std::map<std::pair<int, int>, Slot> slots_;                      // by kind and index
  std::map<std::string, std::set<const RunDigest*>> warned_runs_;  // by kind of finding
  std::set<std::string> common_warnings_;
};

}  // namespace

void compare_fleet_outcomes(const FleetKinds& kinds, RunComparison& fleet) {
  FleetOutcomes(kinds, fleet).judge();
}

}  // namespace gpuqual
