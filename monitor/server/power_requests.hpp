// The monitor's requests that change one GPU's power settings:
//
//   take-power      locks the package and saves the settings; gives the original PowerControls
//   set-power       applies PowerSettings; gives {"read_back": PowerControls}, or why not as
//                   {"refused": "..."} (by the GPU) or {"failed": "..."}
//   release-power   restores the settings, if they were taken, and unlocks; gives null or
//                   {"failed": "..."}
#pragma once

#include <atomic>

#include "core/node/power/lease.hpp"

namespace gpuqual::monitor {

class PowerRequests {
 public:
  Json take(const Gpu& gpu);
  Json set(const PowerSettings& wanted);
  Json release();

  // For any thread.
  bool taken() const { return taken_; }

 private:
  std::unique_ptr<PowerLease> lease_;
  std::atomic<bool> taken_ = false;
};

}  // namespace gpuqual::monitor
