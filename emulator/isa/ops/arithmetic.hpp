// Arithmetic on one value that several kinds of instruction share. Most of it has no branches or
// calls, so that loops over lanes vectorise.
#pragma once

#include <algorithm>
#include <cmath>
#include <limits>
#include <type_traits>

#include "emulator/isa/small_floats.hpp"

namespace gpuqual::vnode::isa {

template <class T>
inline constexpr uint32_t kShiftMask = 8 * sizeof(T) - 1;

template <class Narrow, class Wide>
Narrow saturate(Wide value) {
  using Limits = std::numeric_limits<Narrow>;
  return static_cast<Narrow>(std::min<Wide>(std::max<Wide>(value, Limits::min()), Limits::max()));
}

template <class T>
T reverse_bits(T value) {
  T mask = ~T{0};
  for (uint32_t width = 4 * sizeof(T); width > 0; width /= 2) {
    mask ^= mask << width;
    value = (value >> width & mask) | (value & mask) << width;
  }
  return value;
}

// Positions of bits; -1 where there is none.
template <class T>
int32_t lowest_one(T value) {
  return value == 0 ? -1 : std::countr_zero(value);
}

template <class T>
int32_t highest_one_from_top(T value) {
  return value == 0 ? -1 : std::countl_zero(value);
}

template <class T>
int32_t first_unlike_sign(T value) {
  return highest_one_from_top<std::make_unsigned_t<T>>(value < 0 ? ~value : value);
}

// Sign-extended if T is signed.
template <class T>
T bit_field(T value, uint32_t offset, uint32_t width) {
  constexpr uint32_t kBits = 8 * sizeof(T);
  const uint32_t spare = (kBits - std::min(width, kBits)) & kShiftMask<T>;
  const auto shifted = static_cast<std::make_unsigned_t<T>>(value >> (offset & kShiftMask<T>));
  return width == 0 ? 0 : static_cast<T>(shifted << spare) >> spare;
}

// A number wins over a NaN, and -0 is less than +0.
template <class T>
T minimum(T a, T b) {
  if constexpr (std::is_floating_point_v<T>) {
    using Bits = std::conditional_t<sizeof(T) == 8, uint64_t, uint32_t>;
    const T tied = std::bit_cast<T>(std::bit_cast<Bits>(a) | std::bit_cast<Bits>(b));
    const T ordered = a < b ? a : b;
    return a == b ? tied : std::isnan(b) ? a : ordered;
  } else {
    return a < b ? a : b;
  }
}

template <class T>
T maximum(T a, T b) {
  if constexpr (std::is_floating_point_v<T>) {
    return -minimum(-a, -b);
  } else {
    return a > b ? a : b;
  }
}

template <class T>
T median(T a, T b, T c) {
  const T middle = maximum(minimum(a, b), minimum(maximum(a, b), c));
  if constexpr (std::is_floating_point_v<T>) {
    if (std::isnan(a) || std::isnan(b) || std::isnan(c)) return minimum(minimum(a, b), c);
  }
  return middle;
}

// Unlike minimum and maximum, these pass a NaN on.
inline float strict_minimum(float a, float b, float c) {
  return std::isnan(a) || std::isnan(b) || std::isnan(c) ? NAN : minimum(minimum(a, b), c);
}
inline float strict_maximum(float a, float b, float c) {
  return std::isnan(a) || std::isnan(b) || std::isnan(c) ? NAN : maximum(maximum(a, b), c);
}

inline float flush_denormal(float value) {
  const bool tiny = std::fabs(value) < std::numeric_limits<float>::min();
  return as_float(bits_of(value) & (tiny ? kSignBit : ~0U));
}

// The multiply-add that rounds twice, and knows no denormals.
inline float unfused_mad(float a, float b, float c) {
  return flush_denormal(flush_denormal(flush_denormal(a) * flush_denormal(b)) + flush_denormal(c));
}

// Of FP16 values; rounding the result to FP16 gives the fused result.
inline float half_fma(float a, float b, float c) {
  return round_to_odd(static_cast<double>(a) * b + c);
}

}  // namespace gpuqual::vnode::isa
