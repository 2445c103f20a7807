// The user's command and all that it starts.
#pragma once

#include <functional>

#include "core/base/child.hpp"
#include "core/model/result.hpp"
#include "runner/repro/command_output.hpp"

namespace gpuqual::repro {

class Program {
 public:
  Program(const std::vector<std::string>& command, const Environment& environment,
          const std::filesystem::path& log_file)
      : output_(log_file), child_(command, environment) {}
  ~Program() { kill_family(); }
  Program(const Program&) = delete;
  Program& operator=(const Program&) = delete;

  // How it ended; none if it fell silent first, or `meanwhile` gave false. That is called often,
  // and may throw.
  std::optional<Exit> watch(Seconds watchdog, const std::function<bool()>& meanwhile);

  std::vector<ThreadState> threads() const;

  // False if it will not die.
  bool end();

  pid_t pid() const { return child_.pid(); }
  Seconds longest_silence() const { return longest_silence_; }
  const CommandOutput& output() const { return output_; }

 private:
  void kill_family();

  CommandOutput output_;
  Child child_;
  Seconds longest_silence_{};
};

}  // namespace gpuqual::repro
