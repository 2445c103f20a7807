// Runs a train of dependent dispatches through one HSA queue with profiling on.
#pragma once

#include <vector>

#include "core/model/result.hpp"
#include "fixtures/hip/amd/hsa_agent.hpp"
#include "suites/runtime/amd/timestamps.hpp"

namespace gpuqual {

// HIP must have the GPU selected. `count` is a power of two.
std::vector<ProfiledDispatch> run_relay(const Gpu& gpu, Xnack mode, uint32_t count);

}  // namespace gpuqual
