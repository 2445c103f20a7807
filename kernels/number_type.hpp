// The types that matrices are made of, and random numbers in each of them, made from bits alone.
#pragma once

#include <cstdint>

#include "gpuqual/hip.hpp"

namespace gpuqual::kernels {

// FP64 is summed in FP64, INT8 in 32-bit integers, and the rest in FP32. FP8 is E4M3.
enum class NumberType { kFp64, kFp32, kFp16, kBf16, kInt8, kFp8 };

constexpr NumberType kNumberTypes[] = {NumberType::kFp64, NumberType::kFp32, NumberType::kFp16,
                                       NumberType::kBf16, NumberType::kInt8, NumberType::kFp8};

const char* to_string(NumberType type);

struct NumberFormat {
  int bits;
  int mantissa_bits;  // 0 for an integer
  int bias;

  // A word full of numbers, with random signs and mantissas and one of four exponents near 0.
  // Neither they nor sums of their products are subnormal, which gfx90a's matrix cores would flush.
  GPUQUAL_HOST_DEVICE constexpr uint64_t dense(uint64_t random) const {
    return shaped(random, (uint64_t{4} << mantissa_bits) - 1, bias & ~3);
  }

  // A word full of multiples of 1/8, of magnitude 1 to 2. Short sums of their products are exact.
  GPUQUAL_HOST_DEVICE constexpr uint64_t coarse(uint64_t random) const {
    return shaped(random, uint64_t{7} << mantissa_bits >> 3, bias);
  }

  // Of the number at `position` in a word from dense() or coarse().
  double value(uint64_t word, int position) const;

 private:
  GPUQUAL_HOST_DEVICE constexpr uint64_t shaped(uint64_t random, uint64_t kept,
                                                uint64_t exponent) const {
    if (mantissa_bits == 0) return random;
    const uint64_t in_each = ~uint64_t{0} / (~uint64_t{0} >> (64 - bits));
    const uint64_t sign = uint64_t{1} << (bits - 1);
    return (random & (sign | kept) * in_each) | (exponent << mantissa_bits) * in_each;
  }
};

// FP8 as the Open Compute Project defines it.
constexpr NumberFormat standard_format(NumberType type) {
  constexpr NumberFormat kFormats[] = {{64, 52, 1023}, {32, 23, 127}, {16, 10, 15},
                                       {16, 7, 127},   {8, 0, 0},     {8, 3, 7}};
  return kFormats[static_cast<int>(type)];
}

}  // namespace gpuqual::kernels
