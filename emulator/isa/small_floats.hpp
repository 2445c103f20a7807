// Conversions between FP32 and the narrower floating-point formats.
#pragma once

#include "emulator/isa/row.hpp"

namespace gpuqual::vnode::isa {

// FP16. Narrowing rounds to nearest even unless its name says otherwise.
float half_to_float(uint16_t half);
uint16_t float_to_half(float value);
uint16_t float_to_half_toward_zero(float value);

// The same for a row, in place. The halves are in the low 16 bits.
void widen_halves(Row& row);
void narrow_to_halves(Row& row);

// BF16, rounded to nearest even.
inline uint16_t float_to_bfloat(float value) {
  const uint32_t bits = bits_of(value);
  if ((bits & 0x7fffffff) > 0x7f800000) return bits >> 16 | 0x40;
  return (bits + 0x7fff + (bits >> 16 & 1)) >> 16;
}

struct ByteFloat {
  enum Specials : uint8_t {
    kNanForMinusZero,  // and no infinity: gfx942's formats
    kNanAtTheTop,      // and no infinity
    kLikeIeee,
  };

  int mantissa_bits;
  int bias;
  Specials specials = kNanForMinusZero;

  float widen(uint8_t byte) const;
  uint8_t narrow(float value) const;  // what is too large becomes infinity, or else NaN
};
inline constexpr ByteFloat kFp8{.mantissa_bits = 3, .bias = 8};
inline constexpr ByteFloat kBf8{.mantissa_bits = 2, .bias = 16};
inline constexpr ByteFloat kOcpFp8{
    .mantissa_bits = 3, .bias = 7, .specials = ByteFloat::kNanAtTheTop};
inline constexpr ByteFloat kOcpBf8{
    .mantissa_bits = 2, .bias = 15, .specials = ByteFloat::kLikeIeee};

// Narrows so that a second rounding, to FP16, gives what a single one would have.
inline float round_to_odd(double value) {
  const auto nearest = static_cast<float>(value);
  const auto error = static_cast<float>(value - nearest);
  const bool inexact = error < 0 || error > 0;
  const uint32_t went_outward = (bits_of(error) ^ bits_of(nearest)) >> 31;
  return inexact ? as_float((bits_of(nearest) - went_outward) | 1) : nearest;
}

}  // namespace gpuqual::vnode::isa
