// Random data as a function of seed and index, so that the CPU and the GPU agree on any element
// without storing or copying it.
#pragma once

#include <cstdint>

#include "gpuqual/hip.hpp"

namespace gpuqual::kernels {

// SplitMix64.
GPUQUAL_HOST_DEVICE inline uint64_t random_bits(uint64_t seed, uint64_t index) {
  uint64_t bits = seed + (index + 1) * 0x9e3779b97f4a7c15;
  bits = (bits ^ (bits >> 30)) * 0xbf58476d1ce4e5b9;
  bits = (bits ^ (bits >> 27)) * 0x94d049bb133111eb;
  return bits ^ (bits >> 31);
}

// In [1, 2), with every bit of the mantissa random.
GPUQUAL_HOST_DEVICE inline double random_mantissa(uint64_t seed, uint64_t index) {
  const uint64_t bits = random_bits(seed, index) >> 12 | uint64_t{0x3ff} << 52;
  double value;
  __builtin_memcpy(&value, &bits, sizeof value);
  return value;
}

}  // namespace gpuqual::kernels
