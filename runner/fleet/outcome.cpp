#include "runner/fleet/outcome.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <csignal>
#include <fstream>

#include "core/base/enum_names.hpp"
#include "core/base/text.hpp"
#include "core/judge/compare/run_folders.hpp"
#include "core/model/finding.hpp"
#include "core/model/journal.hpp"

namespace gpuqual::fleet {

GPUQUAL_ENUM_NAMES(NodeStatus, "node status", "pass", "inconclusive", "no-report", "fail")
GPUQUAL_ENUM_NAMES(NoReportCause, "cause", "unavailable", "refused", "deadline", "interrupted",
                   "cancelled", "not-shared", "not-started", "unreadable", "timeout",
                   "node-failure", "killed")

namespace {

std::string last_line_of(const std::filesystem::path& path) {
  std::ifstream file(path);
  std::string last = "it printed nothing";
  for (std::string line; std::getline(file, line);) {
    if (!trimmed(line).empty()) last = trimmed(line);
  }
  return last;
}

// Set if the job did not end by itself.
std::optional<NoReport> outside_end(const Job& job) {
  const std::string& state = job.state.name;
  if (job.given_up) return job.given_up;
  if (state == "TIMEOUT")
    return NoReport{NoReportCause::kTimeout, "its job reached its time limit"};
  if (state == "NODE_FAIL" || state == "BOOT_FAIL") {
    return NoReport{NoReportCause::kNodeFailure, "it went down or rebooted during its job"};
  }
  if (state == "CANCELLED" || state == "PREEMPTED" || state == "DEADLINE") {
    return NoReport{NoReportCause::kCancelled, "its job ended as " + state};
  }
  return std::nullopt;
}

NoReport explain_no_report(const FleetRequest& request, const Job& job, bool run_began) {
  if (!run_began && !job.given_up && job.node.is_drained()) {
    return {NoReportCause::kUnavailable, "its run never began: it is " + job.node.condition()};
  }
  if (const auto end = outside_end(job)) return *end;
  const Exit& exit = job.state.exit;
  if (exit.code == kExitNotShared || exit.code == kExitNotWritable) {
    return {NoReportCause::kNotShared,
            request.out.string() + (exit.code == kExitNotShared
                                        ? " is not shared with it; give --out a shared folder"
                                        : " cannot be written from it")};
  }
  const std::string how = job.forgotten ? "left the queue unseen" : exit.describe();
  const auto output = output_path(request, job.node);
  if (std::error_code ignored; !run_began && !exists(output, ignored)) {
    return {NoReportCause::kNotStarted,
            fmt::format("its job {} and left no output; is {} shared with it, and did the prolog "
                        "pass?",
                        how, request.out.string())};
  }
  // The shell's own codes for a program that cannot be run.
  const bool cannot_run = exit.code == kExitBadInput || exit.code == 126 || exit.code == 127;
  if (cannot_run || (!run_began && exit.signal == 0)) {
    return {NoReportCause::kNotStarted, fmt::format("its job {}: {}", how, last_line_of(output))};
  }
  return {NoReportCause::kKilled,
          "its job " + (job.state.name == "OUT_OF_MEMORY" ? "ran out of memory" : how)};
}

bool was_cut_short(const RunDigest& run, const Job& job) {
  return run.cut_short || (run.verdict == Verdict::kFail && outside_end(job));
}

// Slurm signals every process of a job that it ends, and a check can die before its supervisor.
bool is_slurms_doing(const Finding& finding) {
  return finding.signal == SIGTERM || finding.signal == SIGKILL;
}

bool is_fatal(const Finding& finding) { return finding.severity == Severity::kFail; }

// A GPU that has left the PCI bus leaves no trace on the node, but Slurm still counts it.
void compare_with_gres(const RunDigest& run, const Node& node, NodeOutcome& outcome) {
  const size_t seen = run.node.gpus.size();
  const auto withheld = std::ranges::find(run.findings, kind::kGpuWithheld.name, &Finding::kind);
  const bool too_few = static_cast<int>(seen) < node.gpus;
  if (withheld == run.findings.end() && !too_few) return;
  outcome.reason =
      too_few ? fmt::format("Slurm counts {}, and the run saw {}", counted(node.gpus, "GPU"), seen)
              : withheld->message;
  if (withheld != run.findings.end()) {
    outcome.status = NodeStatus::kInconclusive;
    return;
  }
  outcome.status = NodeStatus::kFail;
  outcome.findings.push_back(make_finding(kind::kMissingGpu, std::nullopt, outcome.reason));
  outcome.reason = "missing-gpu: " + outcome.reason;
}

void judge_whole_run(const RunDigest& run, const Node& node, NodeOutcome& outcome) {
  if (run.verdict == Verdict::kFail) {
    outcome.status = NodeStatus::kFail;
    return;
  }
  outcome.status = run.verdict == Verdict::kPass ? NodeStatus::kPass : NodeStatus::kInconclusive;
  compare_with_gres(run, node, outcome);
}

NodeOutcome without_report(NodeOutcome outcome, const NoReport& why) {
  outcome.status = NodeStatus::kNoReport;
  outcome.cause = why.cause;
  outcome.reason = why.message;
  outcome.findings.push_back(make_finding(kind::kNoReport, std::nullopt, why.message));
  return outcome;
}

}  // namespace

bool NodeOutcome::is_suspect() const {
  return status == NodeStatus::kFail || cause == NoReportCause::kTimeout ||
         cause == NoReportCause::kNodeFailure || cause == NoReportCause::kKilled;
}

NodeOutcome judge_job(const FleetRequest& request, const Job& job,
                      std::vector<RunDigest>& whole_runs) {
  NodeOutcome outcome{.name = job.node.name, .job = job.id};
  const auto folder = request.runs_folder() / job.node.name;
  if (std::error_code ignored; !exists(folder / kJournalName, ignored)) {
    return without_report(outcome, explain_no_report(request, job, /*run_began=*/false));
  }
  outcome.folder = folder;
  RunDigest run;
  try {
    run = read_digest(folder);
  } catch (const std::exception& error) {
    const NoReport unreadable{NoReportCause::kUnreadable, error.what()};
    return without_report(outcome, outside_end(job).value_or(unreadable));
  }
  outcome.virtual_node = run.start.virtual_node;
  outcome.findings = run.findings;
  outcome.reason = run.reason;
  if (!was_cut_short(run, job)) {
    judge_whole_run(run, job.node, outcome);
    run.start.host = job.node.name;
    whole_runs.push_back(std::move(run));
    return outcome;
  }
  std::erase_if(outcome.findings, is_slurms_doing);
  if (std::ranges::any_of(outcome.findings, is_fatal)) {
    outcome.status = NodeStatus::kFail;
    return outcome;
  }
  NoReport why = explain_no_report(request, job, /*run_began=*/true);
  if (run.verdict != Verdict::kFail) why.message += "; " + run.reason;
  return without_report(outcome, why);
}

}  // namespace gpuqual::fleet
