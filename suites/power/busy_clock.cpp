#include "suites/power/busy_clock.hpp"

#include <fmt/format.h>

namespace gpuqual {

ClockVerdict judge(const BusyClock& clock) {
  // Power is averaged over as much as a second, so it may not have reached the cap yet.
  // A load with gaps, or a limit on current, leaves it lower still.
  const double share_of_cap_when_limited = clock.throttled_for_power ? 0.5 : 0.85;

  const PowerSettings& settings = clock.settings;
  if (clock.mhz < kDeepSleepBelowMhz) return ClockVerdict::kStuck;
  if (clock.mhz >= kLowClockShare * clock.max_mhz) return ClockVerdict::kHealthy;
  if (settings.cap_watts && clock.watts >= share_of_cap_when_limited * *settings.cap_watts) {
    return ClockVerdict::kPowerLimited;
  }
  if (!settings.level || settings.level == kAutoLevel || settings.level == kHighLevel) {
    // A healthy MI300X at its cap has been seen at 44% of its highest clock.
    constexpr double kLowestShareAtCap = 0.4;
    const bool may_be_at_cap =
        (!clock.watts || !settings.cap_watts) && clock.mhz >= kLowestShareAtCap * clock.max_mhz;
    return may_be_at_cap ? ClockVerdict::kPowerUnknown : ClockVerdict::kStuck;
  }
  // Of the pinned levels, only this one shows all that holds the clock down.
  const bool under_its_limit = settings.level == kDeterminismLevel &&
                               clock.mhz < kLowClockShare * settings.clock_limit_mhz.value_or(0);
  return under_its_limit ? ClockVerdict::kStuck : ClockVerdict::kPinned;
}

std::string describe(const BusyClock& clock) {
  std::string text = fmt::format("{:.0f} MHz of {} MHz", clock.mhz, clock.max_mhz);
  if (clock.watts) text += fmt::format(" at {:.0f} W", *clock.watts);
  if (clock.settings != PowerSettings()) text += fmt::format(" ({})", describe(clock.settings));
  return text;
}

}  // namespace gpuqual
