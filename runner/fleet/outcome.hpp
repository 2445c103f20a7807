// What a node's job and its run say about the node.
#pragma once

#include "core/judge/compare/digest.hpp"
#include "runner/fleet/job.hpp"

namespace gpuqual::fleet {

enum class NodeStatus { kPass, kInconclusive, kNoReport, kFail };

struct Drain {
  Words command;
  bool done = false;
  std::optional<std::string> error;
};

struct NodeOutcome {
  std::string name;
  NodeStatus status = NodeStatus::kNoReport;
  std::string reason;
  std::optional<NoReportCause> cause;  // with kNoReport
  std::optional<std::string> job;
  std::optional<std::filesystem::path> folder;  // of its run
  std::optional<std::string> virtual_node;
  std::vector<Finding> findings;
  std::optional<Drain> drain;
  std::optional<std::string> already_drained;  // the reason that Slurm has

  // The node failed, or its job ended as on a node that hangs or dies. A busy node is not suspect.
  bool is_suspect() const;
};

// Adds the node's run to `whole_runs`, under the node's name, if it ran to its end.
NodeOutcome judge_job(const FleetRequest& request, const Job& job,
                      std::vector<RunDigest>& whole_runs);

GPUQUAL_DECLARE_ENUM(NodeStatus);
GPUQUAL_DECLARE_ENUM(NoReportCause);

// Gives each suspect node its command, and runs those if the request says so. Returns why they
// were not run in spite of that.
std::optional<std::string> drain_suspects(const FleetRequest& request,
                                          std::vector<NodeOutcome>& outcomes);

}  // namespace gpuqual::fleet
