// Where a program's threads stand in its own code, as a debugger sees it.
#pragma once

#include <sys/types.h>

#include <filesystem>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "core/base/child.hpp"
#include "core/base/clock.hpp"
#include "runner/supervisor/threads.hpp"

namespace gpuqual {

// Asks eu-stack, gdb or rocgdb about `leader` and its family. Each is stopped for a moment.
class StackReader {
 public:
  // A thread that is stuck in the driver never stops for a debugger.
  static constexpr Seconds kPatience = 15s;

  explicit StackReader(pid_t leader, Seconds patience = kPatience);

  // False until it has all stacks, or has given up. Waits for the debugger at most for `wait`.
  bool advance(Seconds wait = {});

  // The stacks, or the debugger's word on why it cannot attach. Empty if none is installed.
  const std::string& text() const { return text_; }

 private:
  bool start_next();

  Seconds patience_;
  Clock::time_point began_ = Clock::now();
  std::vector<Process> waiting_;
  std::unique_ptr<Child> debugger_;
  std::string text_;
};

// The same, to its end.
std::string user_stacks(pid_t leader, Seconds patience = StackReader::kPatience);

// Adds them to logs/stacks.txt in a run's folder, if that can be written.
void keep_stacks(const std::string& stacks, const std::filesystem::path& folder);

}  // namespace gpuqual
