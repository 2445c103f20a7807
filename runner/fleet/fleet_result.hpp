// The result for the whole fleet, and its two forms.
#pragma once

#include <ostream>

#include "core/judge/compare/comparison.hpp"
#include "runner/fleet/outcome.hpp"

namespace gpuqual::fleet {

constexpr const char* kRehearsalNotice =
    "REHEARSAL on virtual nodes: it says nothing about the hardware behind them";

struct FleetResult {
  std::filesystem::path folder;
  std::vector<NodeOutcome> nodes;
  Words left_out;  // nodes of the partition that have no GPUs
  std::optional<std::string> drain_held_back;
  RunComparison comparison;

  size_t count(NodeStatus status) const;
  Verdict verdict() const;
  bool is_virtual() const;
};

void write_fleet_text(const FleetResult& result, std::ostream& out);
void write_fleet_json(const FleetResult& result, std::ostream& out);

// What stands out among the runs that ended is for a person to look at, and drains nothing.
// Points into `runs`, from which it drops the virtual ones if there are real ones.
RunComparison compare_whole_runs(std::vector<RunDigest>& runs);

// A line for each. It leaves out the nodes that failed, which have their own.
std::vector<std::string> describe_standouts(const RunComparison& comparison);

}  // namespace gpuqual::fleet
