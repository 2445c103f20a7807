// Sensor readings. A sensor that is missing or unreadable is absent, never zero.
#pragma once

#include <array>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <utility>

#include "core/base/json_fwd.hpp"

namespace gpuqual {

// From shallowest to deepest.
enum class SleepState { kNone, kLowClock, kDeepSleep, kRuntimeSuspend };

namespace sensor {
constexpr const char* kEngineClock = "sclk_mhz";
constexpr const char* kMemoryClock = "mclk_mhz";
constexpr const char* kPower = "power_w";
constexpr const char* kTemperature = "temperature_c";
constexpr const char* kMemoryTemperature = "memory_temperature_c";
constexpr const char* kThermalMargin = "thermal_margin_c";
constexpr const char* kBusy = "busy_percent";
constexpr const char* kMemoryBusy = "memory_busy_percent";
constexpr const char* kThermalThrottle = "thermal_throttle";  // 0 or 1
constexpr const char* kPowerThrottle = "power_throttle";      // 0 or 1
constexpr const char* kReadFailure = "read_failure";  // 1 if the driver's reads fail, else absent
}  // namespace sensor

struct Sample {
  int gpu = 0;
  double time = 0;  // seconds since the run began
  std::map<std::string, double> sensors;
  std::optional<SleepState> sleep_state;

  std::optional<double> sensor(const std::string& name) const;
};

struct SensorRange {
  double min = 0;
  double mean = 0;
  double max = 0;
  int samples = 0;
};

// What the sensors showed while one check ran.
struct TelemetrySummary {
  int samples = 0;
  std::map<std::string, SensorRange> sensors;
  std::optional<SleepState> deepest_sleep_state;

  void add(const Sample& sample);
};

struct SensorName {
  std::string_view quantity;  // "sclk" of "sclk_mhz"
  std::string_view unit;      // as a measurement would have it; empty for a flag or a count
};

inline SensorName parse_sensor_name(std::string_view name) {
  constexpr std::array<std::pair<std::string_view, std::string_view>, 4> kEndings = {
      {{"_mhz", "MHz"}, {"_w", "W"}, {"_c", "C"}, {"_percent", "%"}}};
  for (const auto& [ending, unit] : kEndings) {
    if (name.ends_with(ending)) return {name.substr(0, name.size() - ending.size()), unit};
  }
  return {name, ""};
}

GPUQUAL_DECLARE_ENUM(SleepState);
GPUQUAL_DECLARE_JSON(Sample);
GPUQUAL_DECLARE_JSON(SensorRange);
GPUQUAL_DECLARE_JSON(TelemetrySummary);

}  // namespace gpuqual
