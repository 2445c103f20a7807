#include "runner/fleet/fleet_result.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <functional>
#include <sstream>

#include "core/base/json.hpp"
#include "core/base/text.hpp"
#include "core/judge/compare/wording.hpp"
#include "reports/compare/writers.hpp"

namespace gpuqual::fleet {
namespace {

Json node_json(const NodeOutcome& node) {
  return {{"node", node.name},
          {"status", node.status},
          {"cause", node.cause},
          {"reason", node.reason},
          {"virtual", node.virtual_node.has_value()},
          {"job", node.job},
          {"folder", node.folder ? Json(node.folder->string()) : Json()},
          {"already_drained", node.already_drained},
          {"findings", node.findings}};
}

Json drain_json(const NodeOutcome& node, const Drain& drain) {
  return {{"node", node.name},
          {"reason", node.reason},
          {"command", shell_command(drain.command)},
          {"done", drain.done},
          {"error", drain.error}};
}

}  // namespace

size_t FleetResult::count(NodeStatus status) const {
  return std::ranges::count(nodes, status, &NodeOutcome::status);
}

Verdict FleetResult::verdict() const {
  const auto fails = [](const NodeOutcome& node) {
    return node.status >= NodeStatus::kNoReport && node.cause != NoReportCause::kInterrupted;
  };
  if (std::ranges::any_of(nodes, fails)) return Verdict::kFail;
  return !nodes.empty() && count(NodeStatus::kPass) == nodes.size() ? Verdict::kPass
                                                                    : Verdict::kInconclusive;
}

bool FleetResult::is_virtual() const {
  return std::ranges::any_of(nodes,
                             [](const NodeOutcome& node) { return node.virtual_node.has_value(); });
}

void write_fleet_json(const FleetResult& result, std::ostream& out) {
  Json nodes = Json::array();
  Json drains = Json::array();
  for (const NodeOutcome& node : result.nodes) {
    nodes.push_back(node_json(node));
    if (node.drain) drains.push_back(drain_json(node, *node.drain));
  }
  std::stringstream compared;
  write_comparison_json(result.comparison, compared);
  const Json comparison = Json::parse(compared);
  const Json report = {{"schema", kSchema},
                       {"verdict", result.verdict()},
                       {"virtual", result.is_virtual()},
                       {"notice", result.is_virtual() ? Json(kRehearsalNotice) : Json()},
                       {"nodes", nodes},
                       {"left_out", result.left_out},
                       {"drain", drains},
                       {"drain_held_back", result.drain_held_back},
                       {"outliers", comparison.at("outliers")},
                       {"odd_settings", comparison.at("odd_settings")}};
  out << dump(report, 2) << '\n';
}

RunComparison compare_whole_runs(std::vector<RunDigest>& runs) {
  const auto is_virtual = std::mem_fn(&RunDigest::is_virtual);
  const size_t left_out =
      std::ranges::all_of(runs, is_virtual) ? 0 : std::erase_if(runs, is_virtual);
  RunComparison comparison = compare_fleet(runs);
  if (left_out > 0) {
    comparison.notes.push_back(counted(left_out, "virtual run") + " left out among real ones");
  }
  return comparison;
}

std::vector<std::string> describe_standouts(const RunComparison& comparison) {
  std::vector<std::string> lines;
  for (const SuspectRun& suspect : suspects_of(comparison)) {
    if (suspect.run->verdict == Verdict::kFail || suspect.outliers.empty()) continue;
    const Outlier& worst = *suspect.outliers.front();
    const size_t more = suspect.outliers.size() - 1;
    const Gpu* gpu = suspect.run->node.find(worst.where.gpu);
    lines.push_back(fmt::format("{}, {}: {}{}{}", suspect.run->start.host,
                                describe_within_run(worst.where), describe(worst),
                                more > 0 ? fmt::format(", and {} more", more) : "",
                                gpu != nullptr && gpu->serial ? "; card " + *gpu->serial : ""));
  }
  for (const OddSetting& odd : comparison.odd_settings) {
    std::set<std::string> hosts;
    for (const RunPart& part : odd.where) hosts.insert(part.run->start.host);
    lines.push_back(some_of(hosts) + ": " + describe(odd));
  }
  return lines;
}

}  // namespace gpuqual::fleet
