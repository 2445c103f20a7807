// The GPUs that someone else is using, which a run leaves alone.
#pragma once

#include "core/node/gpu_users.hpp"
#include "runner/supervisor/bystanders.hpp"
#include "runner/supervisor/kernel_log.hpp"

namespace gpuqual {

// How long a process that is ending can keep its queues.
constexpr Seconds kTimeToLeave = 2s;

// For the errors that a program's own bugs put in the log. No address means every GPU.
[[nodiscard]] KernelLog::Suppression suppress_other_jobs(KernelLog& log,
                                                         const std::optional<std::string>& pci);

class BusyGpus {
 public:
  BusyGpus(Recorder& recorder, KernelLog& log, Bystanders bystanders)
      : recorder_(recorder), log_(log), bystanders_(std::move(bystanders)) {}

  // Whether a process not seen before is on one of them, and may still turn out to have ended,
  // or to be a monitoring agent.
  bool someone_may_be_leaving(const std::vector<Gpu>& gpus, Seconds waited);

  // Each counts every user but the bystanders as someone else, until the next look.
  void look_at(const Gpu& gpu) { remember(gpu, bystanders_.others_between_checks(gpu)); }
  void look_during_check(const Gpu& gpu) { remember(gpu, bystanders_.others_during_check(gpu)); }

  bool is_free(const Gpu& gpu) { return bystanders_.others_between_checks(gpu).empty(); }

  // If any of them is busy. It is then reported as such.
  std::optional<std::string> why_left_alone(const std::vector<Gpu>& gpus);

  // For a GPU on which this run has one process. Pids would not tell which, in a container.
  bool is_shared(const Gpu& gpu) const;

 private:
  struct Use {
    std::vector<GpuUser> users;
    KernelLog::Suppression suppression;
    bool reported = false;
  };

  void remember(const Gpu& gpu, std::vector<GpuUser> users);

  Recorder& recorder_;
  KernelLog& log_;
  Bystanders bystanders_;
  std::map<int, Use> uses_;  // by GPU
};

}  // namespace gpuqual
