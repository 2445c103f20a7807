// What a watch looks at: a command that it starts, a process that runs already, or the whole node.
#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "core/judge/watch/job_judge.hpp"
#include "runner/repro/command_output.hpp"
#include "runner/watch/attached_process.hpp"

namespace gpuqual::watch {

class WatchedJob {
 public:
  // Throws if there is no such process.
  WatchedJob(std::optional<int> pid, std::vector<std::string> command);
  ~WatchedJob();
  WatchedJob(const WatchedJob&) = delete;
  WatchedJob& operator=(const WatchedJob&) = delete;

  // "process 4711 (python3)", "the command ./train.sh", "the node"
  std::string describe() const;

  // Starts the command, if there is one. Throws if that cannot be done.
  void start(const std::filesystem::path& log_file);
  bool is_own() const { return child_.has_value(); }
  std::optional<int> pid() const { return pid_; }

  // Passes on what the command has printed. Call it often.
  Ending look();
  // Returns after `patience`, or when the command or `other` has something to read.
  void wait(LineStream& other, Seconds patience);

  // Ends a command that still runs, first with SIGTERM. False if it will not die.
  bool end_command();

  // How it ended, and the GPU faults that it printed. None if there is nothing to say of it.
  std::optional<Result> result(std::vector<Finding>& findings) const;
  std::vector<std::string> last_lines() const;
  // Their names, if the command has printed that it began tests and not that they ended.
  std::string unfinished_tests() const;

 private:
  void pass_on_output();

  std::optional<int> pid_;
  std::vector<std::string> command_;
  std::optional<AttachedProcess> attached_;
  std::optional<repro::CommandOutput> output_;
  std::optional<Child> child_;
  std::optional<Exit> exit_;
};

}  // namespace gpuqual::watch
