// Fills in the power cap and the performance level of GPUs.
#pragma once

#include <vector>

#include "monitor/client/monitor_link.hpp"

namespace gpuqual {

enum class Sleepers { kLeave, kWake };

// These come from the power firmware, so they are no part of the inventory, which must not block.
// Returns whether every GPU that was asked has answered within `patience`.
bool read_power_settings(std::vector<Gpu>& gpus, MonitorLink& monitor, Seconds patience = 1s,
                         Sleepers sleepers = Sleepers::kLeave);

}  // namespace gpuqual
