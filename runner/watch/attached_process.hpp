// A process that a watch did not start. It is only ever looked at.
#pragma once

#include <optional>
#include <string>

#include "core/base/child.hpp"
#include "runner/watch/process_stat.hpp"

namespace gpuqual::watch {

class AttachedProcess {
 public:
  // Throws std::invalid_argument if there is no such process.
  explicit AttachedProcess(int pid);
  ~AttachedProcess();
  AttachedProcess(const AttachedProcess&) = delete;
  AttachedProcess& operator=(const AttachedProcess&) = delete;

  bool has_ended();
  // None if the kernel does not tell a stranger how it ended.
  const std::optional<Exit>& exit() const { return exit_; }
  const std::string& name() const { return first_.name; }

 private:
  int pid_;
  ProcessStat first_;
  int pidfd_ = -1;
  std::optional<Exit> exit_;
};

}  // namespace gpuqual::watch
