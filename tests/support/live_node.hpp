// A virtual node that outlives the runs on it, and a run there that a test can stop and kill.
#pragma once

#include "tests/support/program.hpp"

namespace gpuqual::test {

class LiveNode {
 public:
  // `arguments` are those of gpuqual-vnode, up to the `--`.
  explicit LiveNode(Words arguments);
  ~LiveNode();

  const Environment& environment() const { return environment_; }

  // The script finds the first GPU's folder in $gpu. Throws if it fails.
  std::string shell(const std::string& script) const;

  // Level, clock range and cap of every GPU, read with no code of gpuqual's.
  std::string settings() const;
  bool answers() const;

 private:
  std::unique_ptr<Child> keeper_;
  Environment environment_;
};

// The arguments of a run of these power-control checks.
Words power_control_run(const std::string& checks = "*");

class BackgroundRun {
 public:
  // Returns once the run has begun its journal.
  BackgroundRun(const LiveNode& node, Words arguments);

  // Stops the supervisor, and with it all switching, at a moment when the node's settings are not
  // `original`.
  void freeze_with_changed_settings(const std::string& original);

  // Each of these also lets a frozen run go on.
  void signal_supervisor(int signal) const;
  void kill_child(const std::string& program) const;
  void kill_everything() const;

  Outcome finish() { return test::finish(*supervisor_); }
  const Scratch& folder() const { return folder_; }

 private:
  void freeze() const;
  // Those whose name begins so.
  std::vector<pid_t> children(const std::string& program) const;

  const LiveNode& node_;
  Scratch folder_;
  std::unique_ptr<Child> supervisor_;
};

}  // namespace gpuqual::test
