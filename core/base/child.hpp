// A child process in a process group of its own. Nothing here waits for it without a deadline:
// a process stuck in the GPU driver ignores even SIGKILL.
#pragma once

#include <sys/types.h>

#include <filesystem>
#include <map>
#include <memory>
#include <vector>

#include "core/base/line_stream.hpp"

namespace gpuqual {

// The socket over which gpuqual's own programs talk to their parent.
constexpr int kChannelFd = 3;

// Changes to the parent's environment. No value removes the variable.
using Environment = std::map<std::string, std::optional<std::string>>;

// "SIGABRT"
std::string signal_name(int signal);

struct Exit {
  int code = 0;
  int signal = 0;

  // "exited with status 1", "was ended by SIGABRT"
  std::string describe() const;

  // By a person or a scheduler. No GPU, driver or runtime sends these signals.
  bool was_told_to_stop() const;
};

class Child {
 public:
  // Looks the program up in PATH. Throws if it cannot be started.
  explicit Child(const std::vector<std::string>& command, const Environment& environment = {});
  ~Child();
  Child(const Child&) = delete;
  Child& operator=(const Child&) = delete;

  pid_t pid() const { return pid_; }
  LineStream& channel() { return *channel_; }
  LineStream& output() { return *output_; }  // stdout and stderr together

  // How it ended, if it does so within `patience`. What is left of its group is then killed.
  std::optional<Exit> wait(Seconds patience = {});

  void kill_group() const;
  // By SIGSTOP or a debugger.
  bool is_stopped() const;

 private:
  pid_t pid_ = 0;
  std::unique_ptr<LineStream> channel_;
  std::unique_ptr<LineStream> output_;
  std::optional<Exit> exit_;
};

// The form that exec takes. It points into `strings`.
std::vector<char*> c_strings(const std::vector<std::string>& strings);

// One of gpuqual's programs; they are installed side by side.
std::filesystem::path gpuqual_program(const std::string& name);

// For those programs, so that they never outlive a supervisor that was killed.
void die_with_parent();

}  // namespace gpuqual
