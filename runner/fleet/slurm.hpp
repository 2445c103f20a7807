// Slurm, through its commands. But for sbatch, each is called once however many nodes there are.
#pragma once

#include <map>
#include <stdexcept>

#include "core/base/child.hpp"

namespace gpuqual::fleet {

using Words = std::vector<std::string>;

// A command of Slurm's failed. The message has its words.
struct SlurmError : std::runtime_error {
  using std::runtime_error::runtime_error;
};

struct Node {
  std::string name;
  std::string partition;
  bool partition_is_up = true;
  std::string state;   // idle, down*, drained, ...
  std::string reason;  // why it is down or drained
  int gpus = 0;        // its GRES

  bool is_drained() const;
  bool takes_jobs() const;
  // "drained (bad DIMM)"
  std::string condition() const;
};

using Nodes = std::map<std::string, Node>;

struct JobState {
  std::string name = "PENDING";
  std::string reason;
  Exit exit;

  bool has_ended() const;
};

// "gpu:mi210:4(S:0-1),shard:8" has 4.
int count_gpus(const std::string& gres);

// The nodes of a partition, or of all. One that is in several is listed under the best for a job.
Nodes list_nodes(const std::string& partition);

// "n[1-3]"
Words expand_node_list(const std::string& list);

// Returns the job's id.
std::string submit_job(Words sbatch_arguments);

// By id. Slurm forgets a job some minutes after its end.
std::map<std::string, JobState> list_jobs(const std::string& job_name);

void cancel_jobs_named(const std::string& job_name);
void cancel_jobs(Words ids);

Words drain_command(const std::string& node, const std::string& reason);

// Returns the lines of its output.
Words call_slurm(const Words& command);

}  // namespace gpuqual::fleet
