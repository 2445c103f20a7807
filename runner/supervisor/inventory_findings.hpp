// What the inventory alone says against a run, whichever checks its filter selects.
#pragma once

#include <vector>

#include "core/judge/site/site.hpp"
#include "core/model/check_spec.hpp"
#include "core/model/inventory.hpp"
#include "runner/supervisor/recorder.hpp"

namespace gpuqual {

// GPUs that are missing or withheld, and a node that is not the one expected.
void judge_presence(const Inventory& node, const std::vector<Gpu>& tested,
                    const RunOptions& options, const Site& site, Recorder& recorder);

// A run that leaves out Node.PowerSettings still warns of the settings that its report has.
void warn_of_power_settings(const std::vector<Gpu>& tested, const std::vector<CheckSpec>& checks,
                            const Site& site, Recorder& recorder);

}  // namespace gpuqual
