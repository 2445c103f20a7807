// The fields of /proc/PID/stat that a watch needs. A thread's folder has the same file.
#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>

namespace gpuqual::watch {

struct ProcessStat {
  std::string name;
  char state = '?';
  int parent = 0;
  int group = 0;
  int64_t page_faults = 0;
  int64_t cpu_ticks = 0;
  int64_t threads = 0;
  int64_t started = 0;  // which tells it from a later process with the same number
  int wait_status = 0;  // of a zombie; 0 for another user's
};

std::optional<ProcessStat> read_process_stat(const std::filesystem::path& folder);

inline std::optional<ProcessStat> read_process_stat(int pid) {
  return read_process_stat("/proc/" + std::to_string(pid));
}

}  // namespace gpuqual::watch
