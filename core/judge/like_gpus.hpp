// Like GPUs are those whose measurements should agree: in a run, in a baseline and across runs.
#pragma once

#include "core/model/gpu.hpp"

namespace gpuqual {

// The SKU, or the architecture and device id of a GPU that has none.
std::string model_of(const Gpu& gpu);

// "mi300x, 304 CUs, SPX, NPS1": GPUs are like each other if this is the same.
std::string kind_of(const Gpu& gpu);

}  // namespace gpuqual
