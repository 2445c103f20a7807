// Runtime suspend of one GPU, as the kernel's power management core does it.
#pragma once

#include <algorithm>
#include <cstdint>

namespace gpuqual::vnode {

enum class PmStatus : uint8_t { kActive, kSuspended, kError };

// Plain data in shared memory. Times are seconds of the host's monotonic clock.
struct RuntimePm {
  bool supported;
  bool allowed;  // power/control is "auto"
  int64_t delay_ms;
  int holders;  // processes bound to the GPU through KFD
  PmStatus status;
  double now;
  double last_use;
  double active_seconds;
  double suspended_seconds;

  void start(bool is_supported, double time) {
    *this = {.supported = is_supported,
             .allowed = is_supported,
             .delay_ms = 5000,
             .now = time,
             .last_use = time};
  }

  void advance(double time) {
    if (time <= now) return;
    if (holders > 0) last_use = time;
    double awake_until = status == PmStatus::kSuspended ? now : time;
    const double deadline = last_use + delay_ms / 1e3;
    if (status == PmStatus::kActive && supported && allowed && delay_ms >= 0 && deadline < time) {
      status = PmStatus::kSuspended;
      awake_until = std::max(now, deadline);
    }
    active_seconds += awake_until - now;
    suspended_seconds += time - awake_until;
    now = time;
  }
};

}  // namespace gpuqual::vnode
