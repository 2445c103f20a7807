// Whether the driver suspends a device that is idle. Asking does not wake it.
#pragma once

#include "core/node/sysfs.hpp"

namespace gpuqual {

// A tool such as powertop sets `auto` everywhere; only a driver that suspends gives a delay.
inline bool has_runtime_pm(const sysfs::Path& device) {
  return read_text(device / "power/control") == "auto" &&
         read_text(device / "power/runtime_status") != "unsupported" &&
         read_number(device / "power/autosuspend_delay_ms").has_value();
}

}  // namespace gpuqual
