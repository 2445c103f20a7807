// Names under which GPUs are held against their like, in baselines and across runs.
#pragma once

#include "core/model/gpu.hpp"

namespace gpuqual {

// The SKU, or the architecture and device id of a GPU that has none.
std::string model_of(const Gpu& gpu);

// "mi300x, 304 CUs, SPX, NPS1": the same for GPUs whose figures should be alike.
std::string kind_of(const Gpu& gpu);

}  // namespace gpuqual
