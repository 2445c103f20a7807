// What a sample of the sensors says about heat.
#pragma once

#include <optional>
#include <string>

#include "core/model/telemetry.hpp"

namespace gpuqual {

// Each describes the heat, if there is such.
std::optional<std::string> critical_heat(const Sample& sample);
// Some firmware flags thermal throttling on a cool chip, so the temperature must bear it out.
std::optional<std::string> thermal_throttling(const Sample& sample);

}  // namespace gpuqual
