// The fleet's result for people: the worst stands last, then the commands and the verdict.
#include <fmt/format.h>

#include "core/base/text.hpp"
#include "runner/fleet/fleet_result.hpp"

namespace gpuqual::fleet {
namespace {

constexpr size_t kMostNames = 12;
constexpr size_t kMostStandouts = 30;

// A second line could pass for one of the commands.
std::string on_one_line(const std::string& text) { return join(split(text, "\r\n"), " "); }

// Nodes with the same story share a line, so that a rack without power is one.
std::string grouped(const std::string& heading,
                    const std::map<std::string, Words>& names_by_story) {
  std::string text = names_by_story.empty() ? "" : "\n" + heading + "\n";
  for (const auto& [story, names] : names_by_story) {
    text += fmt::format("  {}: {}\n", join_at_most(names, kMostNames), on_one_line(story));
  }
  return text;
}

std::string nodes_with(const FleetResult& result, NodeStatus status, const std::string& heading) {
  std::map<std::string, Words> names;
  for (const NodeOutcome& node : result.nodes) {
    if (node.status == status) names[node.reason].push_back(node.name);
  }
  return grouped(heading, names);
}

std::string warnings_text(const FleetResult& result) {
  std::map<std::string, Words> names;
  for (const NodeOutcome& node : result.nodes) {
    for (const Finding& finding : node.findings) {
      if (finding.severity != Severity::kWarn) continue;
      Words& warned = names[finding.kind];
      if (warned.empty() || warned.back() != node.name) warned.push_back(node.name);
    }
  }
  return grouped("Warnings", names);
}

std::string standouts_text(const FleetResult& result) {
  const Words lines = describe_standouts(result.comparison);
  std::string text = lines.empty() ? "" : "\nOutliers, which drain nothing (more in fleet.html)\n";
  for (size_t i = 0; i < std::min(lines.size(), kMostStandouts); ++i) {
    text += fmt::format("  {}\n", on_one_line(lines[i]));
  }
  if (lines.size() > kMostStandouts)
    text += fmt::format("  and {} more\n", lines.size() - kMostStandouts);
  return text;
}

std::string failures_text(const FleetResult& result) {
  std::string text;
  for (const NodeOutcome& node : result.nodes) {
    if (node.status != NodeStatus::kFail) continue;
    text += fmt::format("  {}: {}\n", node.name, on_one_line(node.reason));
    for (const Finding& finding : node.findings) {
      if (finding.severity != Severity::kFail) continue;
      text += fmt::format("    {}\n", on_one_line(finding.message));
    }
  }
  return text.empty() ? "" : "\nFailed\n" + text;
}

std::string drains_text(const FleetResult& result) {
  std::map<std::string, Words> already;
  std::string done;
  std::string to_do;
  for (const NodeOutcome& node : result.nodes) {
    if (node.already_drained) already[*node.already_drained].push_back(node.name);
    if (!node.drain) continue;
    (node.drain->done ? done : to_do) += fmt::format("  {}\n", shell_command(node.drain->command));
    if (node.drain->error) to_do += fmt::format("    # {}\n", on_one_line(*node.drain->error));
  }
  std::string text = grouped("Drained already", already);
  if (!done.empty()) text += "\nDrained\n" + done;
  if (!to_do.empty()) text += "\nTo drain\n" + to_do;
  if (result.drain_held_back) {
    text += fmt::format("No node was drained: {}\n", on_one_line(*result.drain_held_back));
  }
  return text;
}

std::string verdict_line(const FleetResult& result) {
  Words counts;
  for (const NodeStatus status :
       {NodeStatus::kPass, NodeStatus::kFail, NodeStatus::kInconclusive, NodeStatus::kNoReport}) {
    const size_t count = result.count(status);
    if (count > 0) counts.push_back(fmt::format("{} {}", count, to_string(status)));
  }
  return fmt::format("{}: {}: {}\n", upper_case(to_string(result.verdict())),
                     counted(result.nodes.size(), "node"), join(counts));
}

}  // namespace

void write_fleet_text(const FleetResult& result, std::ostream& out) {
  std::string text = fmt::format("Reports: {}\n", result.folder.string());
  if (!result.left_out.empty()) {
    text += fmt::format("Left out, with no GPUs in Slurm: {}\n",
                        join_at_most(result.left_out, kMostNames));
  }
  text += warnings_text(result) + standouts_text(result);
  text += nodes_with(result, NodeStatus::kInconclusive, "Inconclusive");
  text += nodes_with(result, NodeStatus::kNoReport, "No finished run (no-report)");
  text += failures_text(result) + drains_text(result) + '\n';
  if (result.is_virtual()) text += fmt::format("{}\n", kRehearsalNotice);
  out << printable(text + verdict_line(result));
}

}  // namespace gpuqual::fleet
