#include "runner/fleet/slurm.hpp"

#include <fmt/format.h>
#include <re2/re2.h>
#include <unistd.h>

#include <system_error>

#include "core/base/text.hpp"

namespace gpuqual::fleet {
namespace {

// sbatch keeps trying for two minutes while the controller's queue is full.
constexpr Seconds kSlurmPatience = 3min;

// A user's defaults for these commands would hide nodes and jobs, or make a command wait.
Environment without_user_defaults() {
  Environment changes = {{"SBATCH_WAIT", std::nullopt}, {"SBATCH_ARRAY_INX", std::nullopt}};
  for (char** entry = environ; *entry != nullptr; ++entry) {
    std::string name;
    if (RE2::PartialMatch(*entry, "^((?:SINFO|SQUEUE|SCANCEL)_\\w+)=", &name)) changes[name];
  }
  return changes;
}

std::unique_ptr<Child> start_slurm_command(const Words& command) {
  try {
    return std::make_unique<Child>(command, without_user_defaults());
  } catch (const std::system_error& error) {
    if (error.code() != std::errc::no_such_file_or_directory) throw SlurmError(error.what());
    throw SlurmError(
        fmt::format("{} is not in PATH; run this where Slurm's commands are, such as a login node",
                    command[0]));
  }
}

// squeue gives a raw wait status up to Slurm 23, and CODE:SIGNAL since.
Exit parse_job_exit(const std::string& text) {
  Exit exit;
  if (RE2::FullMatch(text, "(\\d+):(\\d+)", &exit.code, &exit.signal)) return exit;
  int status = 0;
  RE2::FullMatch(text, "(\\d+)", &status);
  return {.code = (status >> 8) & 0xff, .signal = status & 0x7f};
}

}  // namespace

bool Node::is_drained() const {
  return state.starts_with("drain") || state.starts_with("fail") || state.starts_with("inval");
}

bool Node::takes_jobs() const {
  return !is_drained() && !state.starts_with("down") && !state.starts_with("future");
}

std::string Node::condition() const {
  return reason.empty() ? state : fmt::format("{} ({})", state, reason);
}

bool JobState::has_ended() const {
  static const RE2 kEnds(
      "BOOT_FAIL|CANCELLED|COMPLETED|DEADLINE|FAILED|NODE_FAIL|OUT_OF_MEMORY|PREEMPTED|TIMEOUT");
  return RE2::FullMatch(name, kEnds);
}

Words call_slurm(const Words& command) {
  const std::unique_ptr<Child> child = start_slurm_command(command);
  Words lines;
  while (const auto line = child->output().read_line(kSlurmPatience)) lines.push_back(*line);
  const auto exit = child->wait(child->output().ended() ? kSlurmPatience : 0s);
  if (!exit) throw SlurmError(command[0] + " does not answer");
  if (exit->code != 0 || exit->signal != 0) {
    throw SlurmError(fmt::format("{} {}: {}", command[0], exit->describe(), join(lines, "; ")));
  }
  return lines;
}

int count_gpus(const std::string& gres) {
  static const RE2 kSockets("\\([^)]*\\)");
  static const RE2 kGpus("gpu(?::.*)?:(\\d+)");
  std::string bare = gres;
  RE2::GlobalReplace(&bare, kSockets, "");
  int total = 0;
  for (const std::string& entry : split(bare, ",")) {
    if (uint16_t count = 0; RE2::FullMatch(entry, kGpus, &count)) {
      total += count;
    } else if (entry == "gpu" || entry.starts_with("gpu:")) {
      ++total;
    }
  }
  return total;
}

Nodes list_nodes(const std::string& partition) {
  // Warnings come among the rows. Latin-1 lets a reason hold any bytes.
  static const RE2 kRow(R"(node\|(\w[^|/]*)\|([^|*]*)(\*?)\|([^|]*)\|([^|]*)\|([^|]*)\|(.*))",
                        RE2::Latin1);
  Nodes nodes;
  for (const std::string& line :
       call_slurm({"sinfo", "--noheader", "--Node", "--format=node|%N|%P|%a|%T|%G|%E",
                   partition.empty() ? "--all" : "--partition=" + partition})) {
    Node node;
    std::string default_mark;
    std::string availability;
    std::string gres;
    if (!RE2::FullMatch(line, kRow, &node.name, &node.partition, &default_mark, &availability,
                        &node.state, &gres, &node.reason)) {
      continue;
    }
    node.partition_is_up = availability == "up";
    node.gpus = count_gpus(gres);
    if (node.reason == "none") node.reason.clear();
    Node& listed = nodes.try_emplace(node.name, node).first->second;
    if (node.partition_is_up && (!default_mark.empty() || !listed.partition_is_up)) listed = node;
  }
  return nodes;
}

Words expand_node_list(const std::string& list) {
  Words names = call_slurm({"scontrol", "show", "hostnames", list});
  std::erase_if(names, [](const std::string& line) { return line.starts_with("scontrol: "); });
  return names;
}

std::string submit_job(Words sbatch_arguments) {
  static const RE2 kId("(\\d+)(?:;.*)?");
  sbatch_arguments.insert(sbatch_arguments.begin(), {"sbatch", "--parsable"});
  const Words lines = call_slurm(sbatch_arguments);
  for (const std::string& line : lines) {
    if (std::string id; RE2::FullMatch(line, kId, &id)) return id;
  }
  throw SlurmError("sbatch gave no job id: " + join(lines, "; "));
}

std::map<std::string, JobState> list_jobs(const std::string& job_name) {
  static const RE2 kRow(R"((\d+)\|(\w+)\|([^|]*)\|(.*))", RE2::Latin1);
  std::map<std::string, JobState> jobs;
  for (const std::string& line :
       call_slurm({"squeue", "--noheader", "--all", "--states=all", "--name=" + job_name,
                   "--Format=JobID:0|,State:0|,exit_code:0|,Reason:0"})) {
    std::string id;
    std::string exit;
    JobState state;
    if (!RE2::FullMatch(line, kRow, &id, &state.name, &exit, &state.reason)) continue;
    state.exit = parse_job_exit(exit);
    jobs[id] = state;
  }
  return jobs;
}

void cancel_jobs_named(const std::string& job_name) {
  call_slurm({"scancel", "--quiet", "--name=" + job_name});
}

void cancel_jobs(Words ids) {
  ids.insert(ids.begin(), {"scancel", "--quiet"});
  call_slurm(ids);
}

Words drain_command(const std::string& node, const std::string& reason) {
  return {"scontrol", "update", "NodeName=" + node, "State=DRAIN", "Reason=" + reason};
}

}  // namespace gpuqual::fleet
