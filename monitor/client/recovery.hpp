// Putting back the power settings that a dead run left behind.
#pragma once

#include "core/node/power/lease.hpp"

namespace gpuqual {

// One entry for each of `packages` that still has a record. It starts a monitor of its own, so it
// works when the run's monitor is dead, and it returns when the driver hangs.
std::vector<Recovery> recover_packages(const std::vector<std::string>& packages);

}  // namespace gpuqual
