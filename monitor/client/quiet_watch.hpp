// Keeps the run's telemetry from waking a GPU.
#pragma once

#include "monitor/client/monitor_link.hpp"

namespace gpuqual {

// While it exists, no sensor of the GPU is read unless the check asks for one.
class QuietWatch {
 public:
  QuietWatch(MonitorLink& monitor, const Gpu& gpu);
  ~QuietWatch();
  QuietWatch(const QuietWatch&) = delete;
  QuietWatch& operator=(const QuietWatch&) = delete;

 private:
  MonitorLink& monitor_;
  int gpu_;
};

}  // namespace gpuqual
