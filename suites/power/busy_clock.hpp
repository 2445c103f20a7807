// Tells a stuck engine clock from one that is low for a good reason.
#pragma once

#include "core/node/power/settings.hpp"

namespace gpuqual {

// What was seen while the GPU was kept busy.
struct BusyClock {
  double mhz = 0;
  int max_mhz = 0;
  PowerSettings settings;            // with the cap of the package
  std::optional<double> watts;       // of the package
  bool throttled_for_power = false;  // by the firmware's own word
};

enum class ClockVerdict {
  kHealthy,
  kPowerLimited,  // low, at the power cap
  kPinned,        // low, at a performance level that someone chose
  kPowerUnknown,  // low, as at a power cap, but the power or the cap cannot be read
  kStuck,
};

ClockVerdict judge(const BusyClock& clock);

// "500 MHz of 1700 MHz at 64 W (level auto, cap 300 W)"
std::string describe(const BusyClock& clock);

}  // namespace gpuqual
