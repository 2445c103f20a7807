// Notices GPU memory that the run's own processes did not give back.
#pragma once

#include "core/node/gpu_users.hpp"
#include "monitor/client/monitor_link.hpp"
#include "runner/supervisor/recorder.hpp"

namespace gpuqual {

// Both readings wait for the monitor, and are for when the run has no process on any GPU.
class LeakWatch {
 public:
  LeakWatch(MonitorLink& monitor, Recorder& recorder) : monitor_(monitor), recorder_(recorder) {}

  // Keeps the first figure that it gets for each.
  void read_before(const std::vector<Gpu>& gpus);
  void judge_after(const std::vector<Gpu>& gpus);

 private:
  OwnerlessVram read(const Gpu& gpu);

  MonitorLink& monitor_;
  Recorder& recorder_;
  std::map<int, int64_t> before_;  // by GPU
};

}  // namespace gpuqual
