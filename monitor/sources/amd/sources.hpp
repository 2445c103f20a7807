// The sources of readings for AMD GPUs.
#pragma once

#include "monitor/sources/sensor_source.hpp"

namespace gpuqual::monitor {

std::unique_ptr<SensorSource> rocm_smi_source();
std::unique_ptr<SensorSource> sysfs_source();

}  // namespace gpuqual::monitor
