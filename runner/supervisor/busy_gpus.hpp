// The GPUs that someone else is using, which a run leaves alone.
#pragma once

#include "core/node/gpu_users.hpp"
#include "runner/supervisor/kernel_log.hpp"

namespace gpuqual {

// How long a process that is ending can keep its queues.
constexpr Seconds kTimeToLeave = 2s;

// For the errors that a program's own bugs put in the log. No address means every GPU.
[[nodiscard]] KernelLog::Suppression suppress_other_jobs(KernelLog& log,
                                                         const std::optional<std::string>& pci);

class BusyGpus {
 public:
  BusyGpus(Recorder& recorder, KernelLog& log) : recorder_(recorder), log_(log) {}

  // Whether a process not seen before is on one of them, and may still turn out to have ended.
  bool someone_may_be_leaving(const std::vector<Gpu>& gpus, Seconds waited) const;

  // Counts every user as someone else, until the next look.
  void look_at(const Gpu& gpu);

  // If any of them is busy. It is then reported as such.
  std::optional<std::string> why_left_alone(const std::vector<Gpu>& gpus);

  // For a GPU on which this run has one process. Pids would not tell which, in a container.
  static bool is_shared(const Gpu& gpu);

 private:
  struct Use {
    std::vector<GpuUser> users;
    KernelLog::Suppression suppression;
    bool reported = false;
  };

  Recorder& recorder_;
  KernelLog& log_;
  std::map<int, Use> uses_;  // by GPU
};

}  // namespace gpuqual
