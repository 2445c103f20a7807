// Kernels for memory that the CPU uses too.
#pragma once

#include "gpuqual/hip.hpp"
#include "kernels/word_check.hpp"

namespace gpuqual::kernels {

hipError_t check_zeros(const uint64_t* words, size_t count, WordCheck* check);

enum class Counting {
  kOwnWords,    // thread i counts in words[2 i + 1], with plain loads and stores
  kOneCounter,  // all count in words[0], with atomics of system scope
};

// Each thread counts until *stop, in coherent host memory, is no longer zero, or for some seconds
// at most. It leaves in `rounds` how far it got. `threads` is a multiple of 64.
hipError_t count_until_stopped(Counting counting, uint64_t* words, size_t threads, const int* stop,
                               uint64_t* rounds);

}  // namespace gpuqual::kernels
