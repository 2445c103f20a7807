// What the threads of a process did between two looks, from /proc. It reads only files that do not
// take the process's memory lock, and does not disturb it.
#pragma once

#include <filesystem>
#include <map>
#include <optional>
#include <string>

namespace gpuqual::watch {

// core/judge/watch/job_sensors.hpp says what these mean.
struct Activity {
  std::optional<double> wakeups;  // none unless a thread has been seen to wait in amdgpu
  int working = 0;
  int spinning = 0;
  int waiting = 0;
  int stopped = 0;

  Activity& operator+=(const Activity& other);
};

class ThreadActivity {
 public:
  // Threads whose names begin with `ignored_prefix` are not the program's.
  explicit ThreadActivity(int pid, std::string ignored_prefix = "",
                          const std::filesystem::path& root = "/")
      : pid_(pid),
        ignored_prefix_(std::move(ignored_prefix)),
        tasks_(root / "proc" / std::to_string(pid) / "task") {}

  // None at the first look, and if the process cannot be read. `now` is in seconds.
  std::optional<Activity> look(double now);

 private:
  struct Thread {
    char state = '?';
    int64_t ticks = 0;
    int64_t faults = 0;
    int64_t sleeps = 0;
    bool awaits_event = false;
    bool has_awaited_events = false;
    bool is_stuck_in_driver = false;
    bool is_programs_own = false;
  };

  std::optional<Thread> read_thread(const std::filesystem::path& task) const;

  int pid_;
  std::string ignored_prefix_;
  std::filesystem::path tasks_;
  std::map<std::string, Thread> threads_;
  double looked_ = 0;
  bool shows_driver_waits_ = false;
};

}  // namespace gpuqual::watch
