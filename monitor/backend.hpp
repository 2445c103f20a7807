// What gpuqual-monitor asks of a vendor's management library. Any of these can block for ever.
// One source file for each vendor defines them; they throw when the library fails as a whole.
#pragma once

#include "core/model/inventory.hpp"
#include "core/model/telemetry.hpp"
#include "core/node/error_counters.hpp"
#include "core/node/power/settings.hpp"

namespace gpuqual::monitor {

using Counters = ErrorCounts;

Inventory read_inventory();

// Versions that are known only once the library is started.
TextMap read_versions();

Sample read_sample(const Gpu& gpu);

// The same without waking the GPU: no sensors, and a sleep state only if it is suspended.
Sample read_sample_quietly(const Gpu& gpu);

// Those that the GPU itself keeps, such as umc.correctable.
Counters read_ras_counters(const Gpu& gpu);

PowerControls read_power_controls(const Gpu& gpu);

}  // namespace gpuqual::monitor
