// Running a check or the user's command once. Either leaves the files of a run in its folder.
#pragma once

#include "runner/repro/hunt.hpp"
#include "runner/supervisor/interrupt.hpp"

namespace gpuqual::repro {

// The hunt cannot go on. A trial that was under way is not counted.
struct HuntOver : std::runtime_error {
  using std::runtime_error::runtime_error;
};

class TimeBudget {
 public:
  explicit TimeBudget(Seconds total) : total_(total) {}

  // Throws HuntOver once it is spent, or on Ctrl-C.
  void check() const;
  // Throws HuntOver unless this much is left.
  void require_room_for(Seconds time) const;

 private:
  Seconds total_;
  Clock::time_point began_ = Clock::now();
};

struct Attempt {
  Conditions conditions;
  Seconds watchdog;
  std::filesystem::path folder;
  const TimeBudget& budget;
  std::string repeat;  // the shell command that has these conditions
};

// Through `gpuqual run`, so that what is counted is what the printed command does.
Trial attempt_check(const Attempt& attempt, const RunOptions& options, const Site& site);

// Throws std::runtime_error if the command cannot be started. If the hunt ends while the command
// runs, the folder gets a report of where it stood.
Trial attempt_command(const Attempt& attempt, const Hunt& hunt);

// The run of a check, and the environment for the user's command.
RunOptions options_for(const Conditions& conditions, const RunOptions& of_hunt);
Environment command_environment(const Conditions& conditions, const Hunt& hunt);

// A line for a POSIX shell that runs one trial under these conditions.
std::string reproducing_command(const Conditions& conditions, const Hunt& hunt);

}  // namespace gpuqual::repro
