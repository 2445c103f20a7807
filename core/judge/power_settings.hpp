// Holds a GPU's power cap and performance level to their defaults, or to what the site intends.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "core/judge/site/site.hpp"
#include "core/model/finding.hpp"

namespace gpuqual {

// A `power-limited` finding for each setting that is known, and is not as it should be.
std::vector<Finding> judge_power_settings(const Gpu& gpu, const Site& site);

// "power cap 150 W of a default of 300 W, performance level auto"; empty if neither is known.
std::string power_settings_text(const Gpu& gpu);

}  // namespace gpuqual
