// A sensor's name ends in its unit, so a new sensor needs no change to any report.
#pragma once

#include <array>
#include <string_view>
#include <utility>

namespace gpuqual {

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

}  // namespace gpuqual
