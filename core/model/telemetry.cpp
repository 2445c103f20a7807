#include "core/model/telemetry.hpp"

#include <algorithm>

#include "core/base/enum_names.hpp"

namespace gpuqual {

std::optional<double> Sample::sensor(const std::string& name) const {
  const auto found = sensors.find(name);
  return found == sensors.end() ? std::nullopt : std::optional(found->second);
}

void TelemetrySummary::add(const Sample& sample) {
  ++samples;
  deepest_sleep_state = std::max(deepest_sleep_state, sample.sleep_state);
  for (const auto& [name, value] : sample.sensors) {
    SensorRange& range = sensors.try_emplace(name, SensorRange{value, 0, value, 0}).first->second;
    range.min = std::min(range.min, value);
    range.max = std::max(range.max, value);
    range.mean += (value - range.mean) / ++range.samples;
  }
}

GPUQUAL_ENUM_NAMES(SleepState, "sleep state", "none", "low-clock", "deep-sleep", "runtime-suspend")
GPUQUAL_JSON_FIELDS(Sample, gpu, time, sensors, sleep_state)
GPUQUAL_JSON_FIELDS(SensorRange, min, mean, max, samples)
GPUQUAL_JSON_FIELDS(TelemetrySummary, samples, sensors, deepest_sleep_state)

}  // namespace gpuqual
