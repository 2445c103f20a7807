// Operations across the lanes of a wave, each with its definition for the CPU.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "gpuqual/hip.hpp"

namespace gpuqual::kernels {

// Inputs come in whole work-groups of this size.
constexpr unsigned kWaveProbeThreads = 256;

// The inputs of one wave, by lane.
using Lanes = std::span<const uint32_t>;

struct WaveOperation {
  const char* name;
  uint32_t (*result)(Lanes lanes, unsigned lane);
};

struct WaveProbe {
  // Writes `count` results of the first operation, then of the second, and so on.
  hipError_t (*launch)(const uint32_t* in, uint32_t* out, size_t count);
  std::vector<WaveOperation> operations;
};

hipError_t shuffle_and_vote(const uint32_t* in, uint32_t* out, size_t count);
WaveProbe shuffle_and_vote_probe();

}  // namespace gpuqual::kernels
