#include "suites/power/burn_record.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "core/judge/heat.hpp"

namespace gpuqual {
namespace {

// A GPU at its power cap slows by a few percent as it warms.
constexpr double kShareOfBestToPass = 0.9;
constexpr double kShareOfBestToWarn = 0.8;
constexpr double kLeastShareOfCap = 1.0 / 3;
constexpr double kMostShareOfCap = 1.15;

bool is_slower(const BurnWindow& a, const BurnWindow& b) { return a.rate() < b.rate(); }

bool shows(const BurnWindow& window, const std::string& flag) {
  const auto range = window.sensor(flag);
  return range && range->max > 0;
}

bool throttled_for_heat(const BurnWindow& window) {
  Sample hottest;
  for (const auto& [name, range] : window.telemetry.sensors)
    hottest.sensors[name] = name == sensor::kThermalMargin ? range.min : range.max;
  return thermal_throttling(hottest).has_value();
}

std::optional<double> mean_in(const BurnWindow& window, const std::string& sensor) {
  const auto range = window.sensor(sensor);
  return range ? std::optional(range->mean) : std::nullopt;
}

// A host that is too slow to feed the GPU lets its clock and power fall.
bool was_busy(const BurnWindow& window) {
  return mean_in(window, sensor::kBusy).value_or(100) >= 80;
}

std::string circumstances(const BurnWindow& window) {
  std::string text = fmt::format("{:.0f} s into the burn", window.begins);
  for (const auto& [sensor, unit] : {std::pair{sensor::kEngineClock, "MHz"},
                                     {sensor::kPower, "W"},
                                     {sensor::kTemperature, "C"}}) {
    if (const auto mean = mean_in(window, sensor)) text += fmt::format(", {:.0f} {}", *mean, unit);
  }
  return text;
}

void judge_burn_rate(const BurnRecord& burn, std::vector<BurnFault>& faults) {
  const BurnWindow& slowest = burn.slowest();
  const double share = slowest.rate() / burn.fastest().rate();
  const auto hot = std::ranges::find_if(burn.windows, throttled_for_heat);
  if (share < kShareOfBestToPass) {
    // The regulators' heat shows in no temperature, but a flag that comes with the fall is borne
    // out.
    const bool from_heat =
        throttled_for_heat(slowest) || (shows(slowest, sensor::kThermalThrottle) &&
                                        !shows(burn.fastest(), sensor::kThermalThrottle));
    faults.push_back(
        {from_heat ? kind::kThermal : kind::kSlowCompute,
         from_heat || share < kShareOfBestToWarn ? Severity::kFail : Severity::kWarn,
         fmt::format("the rate fell to {:.0f}% of its best{} ({})", 100 * share,
                     from_heat ? " as the GPU throttled for heat" : "", circumstances(slowest))});
  } else if (hot != burn.windows.end()) {
    faults.push_back({kind::kThermal, Severity::kWarn,
                      fmt::format("the GPU throttled for heat ({})", circumstances(*hot))});
  }
}

void judge_burn_clock(const BurnRecord& burn, std::vector<BurnFault>& faults) {
  for (const BurnWindow& window : burn.windows) {
    const auto mhz = mean_in(window, sensor::kEngineClock);
    if (!mhz || burn.max_mhz == 0 || !was_busy(window)) continue;
    const BusyClock clock{*mhz, burn.max_mhz, burn.settings, mean_in(window, sensor::kPower),
                          mean_in(window, sensor::kPowerThrottle) > 0.5};
    if (judge(clock) != ClockVerdict::kStuck) continue;
    faults.push_back({throttled_for_heat(window) ? kind::kThermal : kind::kStuckClock,
                      Severity::kFail,
                      fmt::format("the engine clock was {}, {:.0f} s into the burn",
                                  describe(clock), window.begins)});
    return;
  }
}

void judge_burn_power(const BurnRecord& burn, std::vector<BurnFault>& faults) {
  const auto watts = burn.highest(sensor::kPower, &SensorRange::mean);
  if (!watts || !burn.settings.cap_watts) return;
  const int cap = *burn.settings.cap_watts;
  const bool too_little =
      was_busy(burn.windows.back()) && *watts < kLeastShareOfCap * cap / burn.gpus_in_package;
  if (!too_little && *watts <= kMostShareOfCap * cap) return;
  faults.push_back({kind::kOddPower, Severity::kWarn,
                    fmt::format("the burn drew {}{:.0f} W under a cap of {} W",
                                too_little ? "only " : "", *watts, cap)});
}

}  // namespace

std::optional<SensorRange> BurnWindow::sensor(const std::string& name) const {
  const auto found = telemetry.sensors.find(name);
  return found == telemetry.sensors.end() ? std::nullopt : std::optional(found->second);
}

const BurnWindow& BurnRecord::slowest() const {
  return *std::ranges::min_element(windows, is_slower);
}

const BurnWindow& BurnRecord::fastest() const {
  return *std::ranges::max_element(windows, is_slower);
}

std::optional<double> BurnRecord::lowest(const std::string& sensor,
                                         double SensorRange::*figure) const {
  std::optional<double> least;
  for (const BurnWindow& window : windows) {
    const auto range = window.sensor(sensor);
    if (range && (!least || *range.*figure < *least)) least = *range.*figure;
  }
  return least;
}

std::optional<double> BurnRecord::highest(const std::string& sensor,
                                          double SensorRange::*figure) const {
  std::optional<double> most;
  for (const BurnWindow& window : windows) {
    const auto range = window.sensor(sensor);
    if (range && (!most || *range.*figure > *most)) most = *range.*figure;
  }
  return most;
}

std::string BurnRecord::throttle_reasons() const {
  const auto heat = highest(sensor::kThermalThrottle, &SensorRange::max);
  const auto power = highest(sensor::kPowerThrottle, &SensorRange::max);
  if (!heat) return "not shown by this GPU";
  if (power > 0.0) return *heat > 0 ? "power and heat" : "power";
  return *heat > 0 ? "heat" : "none";
}

std::vector<BurnFault> BurnRecord::faults() const {
  std::vector<BurnFault> found;
  judge_burn_rate(*this, found);
  judge_burn_clock(*this, found);
  judge_burn_power(*this, found);
  return found;
}

}  // namespace gpuqual
