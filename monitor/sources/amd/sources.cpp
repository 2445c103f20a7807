#include "monitor/sources/amd/sources.hpp"

namespace gpuqual::monitor {

SensorSources platform_sources() {
  SensorSources sources;
  sources.push_back(rocm_smi_source());
  sources.push_back(sysfs_source());
  return sources;
}

}  // namespace gpuqual::monitor
