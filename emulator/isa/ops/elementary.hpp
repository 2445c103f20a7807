// The functions behind the exponent and transcendental instructions.
#pragma once

#include <numbers>

#include "emulator/isa/ops/arithmetic.hpp"

namespace gpuqual::vnode::isa {

inline double power_of_two(int32_t exponent) {
  return std::bit_cast<double>(static_cast<uint64_t>(exponent + 1023) << 52);
}

// FP32 values are taken apart as doubles, where none of them is denormal.
inline float scale_by_power(float x, int32_t exponent) {
  return static_cast<float>(x * power_of_two(minimum(maximum(exponent, -400), 400)));
}
inline double scale_by_power(double x, int32_t exponent) { return std::ldexp(x, exponent); }

// As frexp gives it; 0 for infinities and NaNs.
inline int32_t binary_exponent(float x) {
  const auto biased = static_cast<int32_t>(std::bit_cast<uint64_t>(double{x}) >> 52 & 0x7ff);
  return biased == 0 || biased == 0x7ff ? 0 : biased - 1022;
}
inline int32_t binary_exponent(double x) {
  return std::isfinite(x) && x != 0 ? std::ilogb(x) + 1 : 0;
}

// Taylor's series, good to 1e-9 before the last rounding. Unlike libm's, it vectorises.
inline float exp2_series(float x) {
  const float bounded = x > 200 ? 200 : x > -200 ? x : -200;
  const float whole = std::nearbyint(bounded);
  const double y = (bounded - whole) * std::numbers::ln2;
  double sum = 1;
  for (int term = 8; term > 0; --term) sum = 1 + sum * (y * (1.0 / term));
  const auto result = static_cast<float>(sum * power_of_two(static_cast<int32_t>(whole)));
  return std::isnan(x) ? x : result;
}

// By the series of atanh, as good. `x` is not denormal.
inline float log2_series(float x) {
  constexpr uint32_t kRootOfHalf = 0x3f3504f3;
  const int32_t exponent = static_cast<int32_t>(bits_of(x) - kRootOfHalf) >> 23;
  const double mantissa = as_float(bits_of(x) - (static_cast<uint32_t>(exponent) << 23));
  const double s = (mantissa - 1) / (mantissa + 1);
  double sum = 0;
  for (int term = 11; term > 0; term -= 2) sum = 1.0 / term + sum * (s * s);
  const auto result = static_cast<float>(exponent + 2 * std::numbers::log2e * s * sum);
  const float special = x == 0 ? -INFINITY : x < 0 ? NAN : x;
  return x > 0 && x < INFINITY ? result : special;
}

// The hardware's sine and cosine take their argument in whole turns.
inline double turns_to_radians(double turns) {
  return 2 * std::numbers::pi * (turns - std::nearbyint(turns));
}

// v_trig_preop_f64: the `segment`th 53 bits of 2/pi that matter for reducing `x`.
inline double two_over_pi_segment(double x, uint32_t segment) {
  static constexpr std::array<uint64_t, 19> kFraction{
      0xa2f9836e4e441529, 0xfc2757d1f534ddc0, 0xdb6295993c439041, 0xfe5163abdebbc561,
      0xb7246e3a424dd2e0, 0x06492eea09d1921c, 0xfe1deb1cb129a73e, 0xe88235f52ebb4484,
      0xe99c7026b45f7e41, 0x3991d639835339f4, 0x9c845f8bbdf9283b, 0x1ff897ffde05980f,
      0xef2f118b5a0a6d1f, 0x6d367ecf27cb09b7, 0x4f463f669e5fea2d, 0x7527bac7ebe5f17b,
      0x3d0739f78a5292ea, 0x6bfb5fb11f8d5d08, 0x56033046fc7b6bab};
  const auto word = [](size_t index) { return index < kFraction.size() ? kFraction[index] : 0; };
  const auto exponent = static_cast<int>(std::bit_cast<uint64_t>(x) >> 52 & 0x7ff);
  const int skipped = 53 * static_cast<int>(segment & 31) + std::max(exponent - 1077, 0);
  const uint64_t bits =
      word(skipped / 64) << skipped % 64 | word(skipped / 64 + 1) >> 1 >> (63 - skipped % 64);
  return std::ldexp(static_cast<double>(bits >> 11), -53 - skipped + (exponent >= 1968 ? 128 : 0));
}

}  // namespace gpuqual::vnode::isa
