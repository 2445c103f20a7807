// The error counters of AMD GPUs.
#include "monitor/backend.hpp"

namespace gpuqual::monitor {

Counters read_ras_counters(const Gpu& gpu) { return read_amdgpu_counters(gpu); }

}  // namespace gpuqual::monitor
