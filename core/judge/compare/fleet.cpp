#include "core/judge/compare/fleet.hpp"

namespace gpuqual {

FleetKinds::FleetKinds(std::span<const RunDigest> runs) : first_run_(runs.data()) {
  std::map<std::string, int> numbers;
  const auto number_of = [&](const std::string& name) {
    const auto [entry, is_new] = numbers.try_emplace(name, names_.size());
    if (is_new) names_.push_back(name);
    return entry->second;
  };
  for (const RunDigest& run : runs) {
    std::map<int, int>& kinds = kinds_.emplace_back();
    kinds[kWholeNode] = number_of(kind_of(run.node));
    for (const Gpu& gpu : run.node.gpus) kinds[gpu.index] = number_of(kind_of(gpu));
  }
}

std::optional<int> FleetKinds::of(RunPart part) const {
  const std::map<int, int>& kinds = kinds_[part.run - first_run_];
  const auto found = kinds.find(part.gpu);
  return found == kinds.end() ? std::nullopt : std::optional(found->second);
}

RunComparison compare_fleet(std::span<const RunDigest> runs, size_t earlier_runs) {
  RunComparison fleet{.runs = runs, .is_fleet = true, .earlier_runs = earlier_runs};
  const FleetKinds kinds(runs);
  compare_fleet_outcomes(kinds, fleet);
  compare_fleet_figures(kinds, fleet);
  compare_fleet_settings(fleet);
  follow_moved_cards(fleet);
  return fleet;
}

}  // namespace gpuqual
