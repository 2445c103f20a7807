// Expressions in a, b and c that are compiled both for the GPU and for the host.
#pragma once

#include <cstdint>

namespace lane_types {

using I8 = int8_t;
using U8 = uint8_t;
using I16 = int16_t;
using U16 = uint16_t;
using I32 = int32_t;
using U32 = uint32_t;
using I64 = int64_t;
using U64 = uint64_t;
using F16 = _Float16;
using F32 = float;
using F64 = double;

}  // namespace lane_types

// clang-format off
#define ISA_INTEGER_FUNCTIONS(X, T, U)                                                  \
  X(T, sums, U(a) + U(b) - (U(c) ^ 0x1234))                                             \
  X(T, multiply_add, U64(a) * U64(b) + U64(c))                                          \
  X(T, quotient, b == 0 || b == T(-1) ? c : a / b)                                      \
  X(T, remainder, b == 0 || b == T(-1) ? c : a % b + a / 7 % 2)                         \
  X(T, shifts, (U(a) << (b & (8 * sizeof(T) - 1))) ^ (a >> (c & (8 * sizeof(T) - 1))))  \
  X(T, logic, ((a & b) | (~a & c)) ^ ~(b | c))                                          \
  X(T, extremes, U(a < b ? a : b) - U(a > c ? a : c))                                   \
  X(T, clamped, a < 3 ? 3 : a > 100 ? 100 : a)                                          \
  X(T, relations, (a < b) + 2 * (a <= c) + 4 * (b == c) + 8 * (a != 1) + 16 * (b >= 99)) \
  X(T, to_float_and_back, U(T(F32(a >> 1))) + U(T(F64(b >> 1))))

#define ISA_FLOAT_FUNCTIONS(X, T)                                                       \
  X(T, sum, T(a + b) - c)                                                               \
  X(T, product, T(-a * b) * T(0.5))                                                     \
  X(T, quotient, a / b)                                                                 \
  X(T, choice, a < b ? -c : !(a >= c) ? b : T(3))                                       \
  X(T, to_integer, a > T(-30000) && a < T(30000) ? T(I32(a) % 9) : c)                   \
  X(T, through_half, F16(F32(a)))

// X(type, name, expression): the two results must have the same bits.
#define ISA_EXACT_FUNCTIONS(X)                                                          \
  ISA_INTEGER_FUNCTIONS(X, I8, U8) ISA_INTEGER_FUNCTIONS(X, I16, U16)                   \
  ISA_INTEGER_FUNCTIONS(X, U16, U16) ISA_INTEGER_FUNCTIONS(X, I32, U32)                 \
  ISA_INTEGER_FUNCTIONS(X, U32, U32) ISA_INTEGER_FUNCTIONS(X, I64, U64)                 \
  ISA_INTEGER_FUNCTIONS(X, U64, U64)                                                    \
  ISA_FLOAT_FUNCTIONS(X, F16) ISA_FLOAT_FUNCTIONS(X, F32) ISA_FLOAT_FUNCTIONS(X, F64)   \
  X(U32, rotate, a << (b & 31) | a >> (-b & 31))                                        \
  X(U32, swap_bytes, __builtin_bswap32(a) + (b >> 8 & 0xff) * (c >> 16))                \
  X(U32, saturate, (a + b < a ? ~0U : a + b) ^ (a > c ? a - c : 0))                     \
  X(U32, narrow_product, (a & 0xffffff) * (b & 0xffff) + c)                             \
  X(I32, fields, (I32(U32(a) << 7) >> 20) * I8(b >> 8) + I16(c))                        \
  X(I32, high_product, (I64(a) * b + c) >> 32)                                          \
  X(U64, high_product, (__uint128_t(a) * b) >> 64)                                      \
  X(U64, count_bits, __builtin_popcountll(a) + 99 * __builtin_clzll(b | 1) + (c ? __builtin_ctzll(c) : 7)) \
  X(F16, fused, __builtin_fma(F64(a), F64(b), F64(c)))                                  \
  X(F32, fused, __builtin_fmaf(a, -b, __builtin_fabsf(c)))                              \
  X(F32, mixed, __builtin_fmaf(F16(a), F16(b), c))                                      \
  X(F32, roundings, __builtin_floorf(a) + __builtin_ceilf(b) - __builtin_rintf(c) * __builtin_truncf(a)) \
  X(F32, classes, !!__builtin_isnan(a) + 2 * !!__builtin_isinf(b) + 4 * !!__builtin_isnormal(c)) \
  X(F64, fused, __builtin_fma(a, b, -c))                                                \
  X(F64, roundings, __builtin_floor(a) + __builtin_ceil(b) - __builtin_rint(c) * __builtin_trunc(a))

#define ISA_LIBRARY_FUNCTIONS_OF(X, T)                                                  \
  X(T, sqrt, sqrt(a)) X(T, exp, exp(a)) X(T, log, log(a)) X(T, pow, pow(a, b))          \
  X(T, tanh, tanh(a)) X(T, sin, sin(a)) X(T, cos, cos(a)) X(T, erf, erf(a))             \
  X(T, log1p, log1p(a)) X(T, atan2, atan2(a, b)) X(T, fmod, fmod(a, b))                 \
  X(T, extremes, fmax(fmin(a, b), c))

// X(type, name, expression): the device library must be close to the host's long double.
#define ISA_LIBRARY_FUNCTIONS(X) ISA_LIBRARY_FUNCTIONS_OF(X, F32) ISA_LIBRARY_FUNCTIONS_OF(X, F64)
// clang-format on
