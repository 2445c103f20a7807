// Chooses the nodes, runs their jobs, judges them, and drains if asked to.
#include <fmt/format.h>

#include <iostream>
#include <set>

#include "core/base/files.hpp"
#include "core/base/text.hpp"
#include "reports/compare/writers.hpp"
#include "runner/fleet/fleet_result.hpp"
#include "runner/fleet/job.hpp"
#include "runner/fleet/outcome.hpp"
#include "runner/supervisor/interrupt.hpp"

namespace gpuqual::fleet {
namespace {

std::vector<Node> named_nodes(const FleetRequest& request, const Nodes& known) {
  const Words names = expand_node_list(request.nodes);
  if (names.empty()) throw std::invalid_argument(fmt::format("'{}' names no node", request.nodes));
  std::vector<Node> nodes;
  Words unknown;
  for (const std::string& name : std::set(names.begin(), names.end())) {
    if (known.contains(name)) {
      nodes.push_back(known.at(name));
    } else {
      unknown.push_back(name);
    }
  }
  if (unknown.empty()) return nodes;
  throw std::invalid_argument(
      fmt::format("Slurm has no node {} in {}", join_at_most(unknown, 8),
                  request.partition.empty() ? "any partition" : "partition " + request.partition));
}

// If no node has GPUs in Slurm, the site does not schedule them, and any node may have some.
std::vector<Node> partition_nodes(const FleetRequest& request, const Nodes& known,
                                  Words& left_out) {
  if (known.empty()) {
    throw std::invalid_argument(fmt::format(
        "partition '{}' does not exist or has no nodes; see `sinfo --all`", request.partition));
  }
  const bool has_gres =
      std::ranges::any_of(known, [](const auto& entry) { return entry.second.gpus > 0; });
  std::vector<Node> nodes;
  for (const auto& [name, node] : known) {
    if (has_gres && node.gpus == 0) {
      left_out.push_back(name);
    } else {
      nodes.push_back(node);
    }
  }
  return nodes;
}

// An earlier run must never be taken for a node's answer.
void claim_folder(const FleetRequest& request) {
  std::error_code error;
  for (const auto& folder : {request.runs_folder(), request.jobs_folder()}) {
    if (!exists(folder, error)) continue;
    throw std::runtime_error(request.out.string() +
                             " already holds a fleet; choose another folder");
  }
  create_folder(request.runs_folder());
  create_folder(request.jobs_folder());
}

// After a refusal the same command can be tried again.
std::vector<Job> run_in_folder(const FleetRequest& request, const std::vector<Node>& nodes) {
  claim_folder(request);
  try {
    return run_jobs(request, nodes);
  } catch (const SlurmError&) {
    std::error_code not_empty;
    if (remove(request.runs_folder(), not_empty)) remove_all(request.jobs_folder());
    throw;
  }
}

// Set if the jobs all failed before they could say anything about a GPU.
std::optional<std::string> setup_mistake(const std::vector<NodeOutcome>& nodes) {
  std::optional<std::string> mistake;
  for (const NodeOutcome& node : nodes) {
    if (node.cause == NoReportCause::kUnavailable) continue;
    if (node.cause != NoReportCause::kNotShared && node.cause != NoReportCause::kNotStarted)
      return {};
    mistake = fmt::format("no node could run; {}: {}", node.name, node.reason);
  }
  return mistake;
}

}  // namespace

int qualify_fleet(const FleetRequest& request) {
  FleetResult result{.folder = request.out};
  const Nodes known = list_nodes(request.partition);
  const std::vector<Node> nodes = request.nodes.empty()
                                      ? partition_nodes(request, known, result.left_out)
                                      : named_nodes(request, known);
  catch_interrupts();
  std::vector<RunDigest> whole_runs;
  for (const Job& job : run_in_folder(request, nodes)) {
    result.nodes.push_back(judge_job(request, job, whole_runs));
  }
  result.comparison = compare_whole_runs(whole_runs);
  result.drain_held_back = drain_suspects(request, result.nodes);

  (request.json ? write_fleet_json : write_fleet_text)(result, std::cout);
  std::cout.flush();
  write_whole(request.out / "fleet.json",
              [&](std::ostream& out) { write_fleet_json(result, out); });
  write_whole(request.out / "fleet.txt", [&](std::ostream& out) { write_fleet_text(result, out); });
  if (!whole_runs.empty()) {
    write_whole(request.out / "fleet.html",
                [&](std::ostream& out) { write_comparison_page(result.comparison, out); });
  }
  if (const auto mistake = setup_mistake(result.nodes)) throw std::runtime_error(*mistake);
  return exit_code(result.verdict());
}

}  // namespace gpuqual::fleet
