// What `gpuqual fleet` is asked to do, and the job that qualifies one node.
#pragma once

#include "runner/fleet/slurm.hpp"

namespace gpuqual::fleet {

struct FleetRequest {
  std::string partition;
  std::string nodes;
  std::filesystem::path out;  // absolute
  std::string program;        // gpuqual, as the nodes find it
  Words run_options;
  Words sbatch_options;
  Seconds job_time{};
  Seconds deadline{};
  bool drain = false;
  bool json = false;

  std::filesystem::path runs_folder() const { return out / "nodes"; }
  std::filesystem::path jobs_folder() const { return out / "jobs"; }
};

// Returns the exit code. Throws on bad input, and if Slurm is absent or takes no job.
int qualify_fleet(const FleetRequest& request);

// How the job's script says what it cannot write down.
constexpr int kExitNotShared = 90;
constexpr int kExitNotWritable = 91;

// Why a node has no finished run.
enum class NoReportCause {
  kUnavailable,  // down or drained before its job could start
  kRefused,      // by sbatch
  kDeadline,     // the job was still waiting or running
  kInterrupted,  // Ctrl-C
  kCancelled,    // by someone else, or for another job
  kNotShared,    // the node cannot write to the folder
  kNotStarted,   // gpuqual could not start
  kUnreadable,
  kTimeout,
  kNodeFailure,
  kKilled,
};

struct NoReport {
  NoReportCause cause = NoReportCause::kKilled;
  std::string message;
};

struct Job {
  Node node;
  std::optional<std::string> id;
  JobState state;          // as last seen
  bool forgotten = false;  // by Slurm, before its end was seen
  std::optional<NoReport> given_up;

  bool is_unsubmitted() const { return !id && !given_up; }
  bool is_active() const { return id && !given_up && !forgotten && !state.has_ended(); }
};

// The file is named after the jobs, and a node that sees it shares the folder.
std::filesystem::path script_path(const FleetRequest& request, const std::string& job_name);
std::string job_script(const FleetRequest& request, const std::string& job_name);
std::filesystem::path output_path(const FleetRequest& request, const Node& node);

Words sbatch_arguments(const FleetRequest& request, const std::string& job_name, const Node& node);

// Throws unless it is one option, and one that leaves a job for each node.
void check_sbatch_option(const std::string& option);

// Leaves no job behind. Throws if Slurm refuses the jobs and takes none.
std::vector<Job> run_jobs(const FleetRequest& request, const std::vector<Node>& nodes);

// Progress and trouble go to stderr, so that stdout is only the result.
void tell(const std::string& news);

}  // namespace gpuqual::fleet
