// Which nodes to drain, with what reason, and doing it.
#include <fmt/format.h>

#include <algorithm>
#include <functional>

#include "core/base/text.hpp"
#include "runner/fleet/outcome.hpp"
#include "runner/supervisor/interrupt.hpp"

namespace gpuqual::fleet {
namespace {

constexpr size_t kLongestReason = 200;
// In a fleet no larger than this, that most nodes fail says nothing about the setup.
constexpr size_t kFewNodes = 3;

// One short line that begins "gpuqual".
std::string drain_reason(const NodeOutcome& outcome) {
  std::string reason =
      fmt::format("gpuqual{}: {}{}", outcome.virtual_node ? " REHEARSAL" : "",
                  outcome.status == NodeStatus::kNoReport ? "no-report: " : "", outcome.reason);
  // Slurm's tools print it raw, between bars, and scontrol takes quotes off it.
  for (char& letter : reason) {
    if (letter < ' ' || letter > '~' || letter == '|' || letter == '"') letter = ' ';
  }
  reason = join(split(reason, " "), " ");
  return reason.size() > kLongestReason ? reason.substr(0, kLongestReason - 3) + "..." : reason;
}

void plan_drain(NodeOutcome& outcome, const Nodes& nodes) {
  const auto found = nodes.find(outcome.name);
  const Node node = found == nodes.end() ? Node() : found->second;
  if (node.is_drained()) {
    outcome.already_drained = node.reason;
    return;
  }
  // A node that is only down can return to service by itself.
  const std::string earlier = node.reason.empty() ? "" : node.reason + "; ";
  outcome.drain = Drain{drain_command(outcome.name, earlier + drain_reason(outcome))};
}

void carry_out(Drain& drain) {
  try {
    call_slurm(drain.command);
    drain.done = true;
  } catch (const SlurmError& error) {
    drain.error = error.what();
  }
}

}  // namespace

std::optional<std::string> drain_suspects(const FleetRequest& request,
                                          std::vector<NodeOutcome>& outcomes) {
  if (std::ranges::none_of(outcomes, std::mem_fn(&NodeOutcome::is_suspect))) {
    return std::nullopt;
  }
  std::optional<std::string> held_back;
  Nodes nodes;
  try {
    nodes = list_nodes(request.partition);
  } catch (const SlurmError& error) {
    held_back = fmt::format("the nodes' present reasons are unknown: {}", error.what());
  }
  size_t planned = 0;
  size_t tried = 0;
  for (NodeOutcome& outcome : outcomes) {
    if (outcome.is_suspect()) plan_drain(outcome, nodes);
    planned += outcome.drain ? 1 : 0;
    tried += outcome.is_suspect() || outcome.folder ? 1 : 0;
  }
  if (!request.drain || planned == 0) return std::nullopt;
  if (interruption()) return "this was " + *interruption();
  if (planned > kFewNodes && 2 * planned > tried) {
    return fmt::format("{} of the {} nodes that ran would be, which points to the setup", planned,
                       tried);
  }
  if (held_back) return held_back;
  for (NodeOutcome& outcome : outcomes) {
    if (outcome.drain) carry_out(*outcome.drain);
  }
  return std::nullopt;
}

}  // namespace gpuqual::fleet
