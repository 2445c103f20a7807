// Kernels that exercise the paths into and out of a GPU.
#pragma once

#include <cstdint>

#include "gpuqual/hip.hpp"

namespace gpuqual::kernels {

// Copies an even `count` of words, 16 bytes at a time. Few blocks leave room for other streams.
hipError_t push_words(uint64_t* to, const uint64_t* from, size_t count, unsigned most_blocks,
                      hipStream_t stream);

// The least work that leaves a trace: one thread adds 1, on the null stream.
hipError_t count_launch(uint32_t* launches);

}  // namespace gpuqual::kernels
