#include "core/judge/heat.hpp"

#include <fmt/format.h>

namespace gpuqual {
namespace {

// For a GPU that does not show its own limit. None that gpuqual knows may run hotter.
constexpr double kHottestCelsius = 105;
// Firmware begins to throttle some degrees under the limit, and the throttling cools the chip.
constexpr double kThrottlingMargin = 15;

bool is_within(double degrees_of_limit, const Sample& sample) {
  if (const auto margin = sample.sensor(sensor::kThermalMargin)) return *margin <= degrees_of_limit;
  return sample.sensor(sensor::kTemperature) >= kHottestCelsius - degrees_of_limit;
}

std::string with_temperatures(std::string text, const Sample& sample) {
  if (const auto chip = sample.sensor(sensor::kTemperature))
    text += fmt::format(", with the chip at {:.0f} C", *chip);
  if (const auto memory = sample.sensor(sensor::kMemoryTemperature))
    text += fmt::format(" and its memory at {:.0f} C", *memory);
  return text;
}

}  // namespace

std::optional<std::string> critical_heat(const Sample& sample) {
  if (!is_within(0, sample)) return std::nullopt;
  return with_temperatures("the GPU reached its critical temperature", sample);
}

std::optional<std::string> thermal_throttling(const Sample& sample) {
  if (!(sample.sensor(sensor::kThermalThrottle) > 0.0) || !is_within(kThrottlingMargin, sample))
    return std::nullopt;
  return with_temperatures("the GPU throttled for heat", sample);
}

}  // namespace gpuqual
