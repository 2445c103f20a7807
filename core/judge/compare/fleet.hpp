// The parts of compare_fleet(). Each takes time in proportion to the number of runs.
#pragma once

#include "core/judge/compare/comparison.hpp"

namespace gpuqual {

// Numbers the kinds of GPU and of node, so that millions of figures are grouped without strings.
class FleetKinds {
 public:
  explicit FleetKinds(std::span<const RunDigest> runs);

  // None if the run has a result for a GPU that it does not describe.
  std::optional<int> of(RunPart part) const;
  const std::string& name(int kind) const { return names_.at(kind); }

 private:
  const RunDigest* first_run_;
  std::vector<std::string> names_;
  std::vector<std::map<int, int>> kinds_;  // by run, then GPU
};

// Those of one kind that have one check or figure, in one slot where that matters.
template <class Key>
struct Peers {
  const Key* key = nullptr;
  int kind = 0;
  int slot = kWholeNode;

  bool operator==(const Peers&) const = default;

  struct Hash {
    size_t operator()(const Peers& peers) const noexcept {
      return (std::hash<const Key*>()(peers.key) * 1021 + peers.kind) * 1021 + peers.slot;
    }
  };
};

// Failed nodes and checks, rare warnings and missing results.
void compare_fleet_outcomes(const FleetKinds& kinds, RunComparison& fleet);

void compare_fleet_figures(const FleetKinds& kinds, RunComparison& fleet);

// Odd firmware, versions, parameters and numbers of GPUs.
void compare_fleet_settings(RunComparison& fleet);

}  // namespace gpuqual
