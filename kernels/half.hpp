// IEEE binary16 as a storage type that every host and device compiler accepts. It has no
// arithmetic: convert to float, compute, and convert back. Conversions round to nearest even.
#pragma once

#include <algorithm>
#include <bit>
#include <cstdint>

#include "gpuqual/hip.hpp"

#if defined(__HIP__) || defined(__CUDACC__)
#include "kernels/device.hpp"
#endif

namespace gpuqual::kernels {

inline uint16_t round_to_half_on_cpu(double value) {
  const auto bits = std::bit_cast<uint64_t>(value);
  const uint16_t sign = bits >> 48 & 0x8000;
  const double magnitude = __builtin_fabs(value);
  if (__builtin_isnan(value)) return sign | 0x7e00;
  if (magnitude >= 65520) return sign | 0x7c00;

  // The last bit of `shifter` is worth one step of the result, so adding it does the rounding.
  const int exponent = std::max(static_cast<int>(bits >> 52 & 0x7ff) - 1023, -14);
  const uint64_t shifter = static_cast<uint64_t>(exponent + 1023 + 42) << 52;
  const auto steps = std::bit_cast<uint64_t>(magnitude + std::bit_cast<double>(shifter)) - shifter;
  return sign | (((exponent + 14) << 10) + steps);
}

inline float widen_half_on_cpu(uint16_t bits) {
  const uint32_t sign = (bits & 0x8000U) << 16;
  const uint32_t rest = bits & 0x7fffU;
  const uint32_t magnitude = rest >= 0x7c00  ? (rest << 13) | 0x7f800000
                             : rest >= 0x400 ? (rest << 13) + ((127 - 15) << 23)
                                             : std::bit_cast<uint32_t>(rest * 0x1p-24F);
  return std::bit_cast<float>(sign | magnitude);
}

struct Half {
  uint16_t bits;

  Half() = default;

  // For host code only. It rounds once, where a conversion through float would round twice.
  explicit Half(double value) : bits(round_to_half_on_cpu(value)) {}

#if defined(__HIP_DEVICE_COMPILE__) || defined(__CUDA_ARCH__)
  GPUQUAL_HOST_DEVICE explicit Half(float value) : bits(round_to_half(value)) {}
  GPUQUAL_HOST_DEVICE explicit operator float() const { return widen_half(bits); }
#else
  GPUQUAL_HOST_DEVICE explicit Half(float value) : bits(round_to_half_on_cpu(value)) {}
  GPUQUAL_HOST_DEVICE explicit operator float() const { return widen_half_on_cpu(bits); }
#endif

  GPUQUAL_HOST_DEVICE explicit operator double() const { return static_cast<float>(*this); }
};

}  // namespace gpuqual::kernels
