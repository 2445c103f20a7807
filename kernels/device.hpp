// Device primitives whose spelling differs between AMD and NVIDIA. For .hip files only.
#pragma once

#include <cstdint>

#include "gpuqual/hip.hpp"

namespace gpuqual::kernels {

#ifndef __HIP_PLATFORM_NVIDIA__

constexpr int kWaveSize = 64;

// Native vectors: one load or store each, and packed arithmetic where the GPU has it.
using Double2 = double __attribute__((ext_vector_type(2)));
using Float2 = float __attribute__((ext_vector_type(2)));
using Float4 = float __attribute__((ext_vector_type(4)));
using WordPair = uint64_t __attribute__((ext_vector_type(2)));

// For data that is touched once, so that it does not linger in the caches.
template <class T>
__device__ T load_streaming(const T* from) {
  return __builtin_nontemporal_load(from);
}
template <class T>
__device__ void store_streaming(T* to, T value) {
  __builtin_nontemporal_store(value, to);
}

template <class T>
__device__ T shuffle_xor(T value, int lane_mask) {
  return __shfl_xor(value, lane_mask);
}
__device__ inline uint32_t shuffle(uint32_t value, int lane) { return __shfl(value, lane); }
__device__ inline uint32_t shuffle_up(uint32_t value, int by) { return __shfl_up(value, by); }
__device__ inline uint64_t ballot(bool vote) { return __ballot(vote); }

// Where this wave runs now: XCD in bits 13:10, shader engine 9:7, array 6, CU 5:2 and SIMD 1:0.
__device__ inline uint32_t wave_place() {
  uint32_t id;
  uint32_t xcd = 0;
  // Not the builtin, whose reads older compilers merge.
  asm volatile("s_getreg_b32 %0, hwreg(HW_REG_HW_ID)" : "=s"(id));
#if defined(__gfx942__) || defined(__gfx950__)
  asm volatile("s_getreg_b32 %0, hwreg(HW_REG_XCC_ID, 0, 4)" : "=s"(xcd));
#endif
#if defined(__gfx908__) || defined(__gfx90a__)
  constexpr uint32_t kEngineArrayAndCu = 0xff;
#else
  constexpr uint32_t kEngineArrayAndCu = 0x7f;
#endif
  return xcd << 10 | (id >> 8 & kEngineArrayAndCu) << 2 | (id >> 4 & 3);
}

// Lets a kernel be launched with up to most_lds_bytes() of dynamic LDS.
inline hipError_t allow_lds(const void* /*kernel*/, size_t /*bytes*/) { return hipSuccess; }

// On two FP16 numbers in each word.
__device__ inline uint32_t fused_multiply_add_halves(uint32_t a, uint32_t b, uint32_t c) {
#pragma clang fp contract(fast)
  using Half2 = _Float16 __attribute__((ext_vector_type(2)));
  const Half2 result =
      __builtin_bit_cast(Half2, a) * __builtin_bit_cast(Half2, b) + __builtin_bit_cast(Half2, c);
  return __builtin_bit_cast(uint32_t, result);
}

// c plus the dot product of four signed bytes in each of a and b.
__device__ inline uint32_t dot_bytes(uint32_t a, uint32_t b, uint32_t c) {
#ifdef __gfx900__  // which has no such instruction
  for (int at = 0; at < 32; at += 8) c += int8_t(a >> at) * int8_t(b >> at);
  return c;
#else
  return __builtin_amdgcn_sdot4(a, b, c, false);
#endif
}

// One packed instruction on gfx90a and later.
__device__ inline Float2 fused_multiply_add(Float2 a, Float2 b, Float2 c) {
#pragma clang fp contract(fast)
  return a * b + c;
}

// Between float and the bits of an FP16 number.
__device__ inline uint16_t round_to_half(float value) {
  return __builtin_bit_cast(uint16_t, static_cast<_Float16>(value));
}
__device__ inline float widen_half(uint16_t bits) { return __builtin_bit_cast(_Float16, bits); }

// A wave's matrix instruction: sums += A B' on 16 x 16 tiles of FP16. A lane holds some pairs of
// neighbours of A and of B, and some sums; the functions give their row-major places in the tile.
struct HalfTile {
  static constexpr unsigned kPairs = 2;
  static constexpr unsigned kSums = 4;
  using Sums = Float4;

  __device__ static unsigned pair_place(unsigned lane, unsigned pair) {
    return lane % 16 * 8 + lane / 16 * 2 + pair;
  }
  __device__ static unsigned sum_place(unsigned lane, unsigned sum) {
    return (lane / 16 * 4 + sum) * 16 + lane % 16;
  }
#if defined(__gfx908__) || defined(__gfx90a__) || defined(__gfx942__) || defined(__gfx950__)
  static constexpr bool kPresent = true;
  __device__ static void multiply_add(const uint32_t (&a)[kPairs], const uint32_t (&b)[kPairs],
                                      Sums& sums) {
    using Halves = _Float16 __attribute__((ext_vector_type(4)));
    sums = __builtin_amdgcn_mfma_f32_16x16x16f16(
        __builtin_bit_cast(Halves, uint64_t{a[1]} << 32 | a[0]),
        __builtin_bit_cast(Halves, uint64_t{b[1]} << 32 | b[0]), sums, 0, 0, 0);
  }
#else
  static constexpr bool kPresent = false;
  __device__ static void multiply_add(const uint32_t (&a)[kPairs], const uint32_t (&b)[kPairs],
                                      Sums& sums);
#endif
};

// The instruction itself: HIP's atomicSub adds the negative.
template <class Word>
__device__ Word atomic_subtract(Word* from, Word value) {
  return __atomic_fetch_sub(from, value, __ATOMIC_RELAXED);
}

// In assembly, since compilers disagree on when to emit a loop instead. Where the GPU lacks the
// instruction, nothing happens.
template <class Real>
__device__ void atomic_add_in_hardware([[maybe_unused]] Real* to, [[maybe_unused]] Real value) {
#if defined(__gfx908__) || defined(__gfx90a__) || defined(__gfx942__) || defined(__gfx950__)
  if constexpr (sizeof(Real) == 4) {
    asm volatile("global_atomic_add_f32 %0, %1, off" : : "v"(to), "v"(value) : "memory");
  } else {
#ifndef __gfx908__
    asm volatile("global_atomic_add_f64 %0, %1, off" : : "v"(to), "v"(value) : "memory");
#endif
  }
#endif
}

// Ticks at 25 to 100 MHz, whatever the engine clock.
__device__ inline uint64_t steady_ticks() { return __builtin_amdgcn_s_memrealtime(); }
constexpr uint64_t kMostSteadyTicksPerSecond = 100'000'000;
constexpr double kSteadyTickRates[] = {25e6, 27e6, 100e6};

// Not the builtin: compilers drop the branch around it, and then every wave naps.
__device__ inline void nap() { asm volatile("s_sleep 127"); }

#else

constexpr int kWaveSize = 32;

using Double2 = double2;
using Float2 = float2;
using Float4 = float4;
using WordPair = ulonglong2;

// Plain accesses already stream at full speed on these GPUs.
template <class T>
__device__ T load_streaming(const T* from) {
  return *from;
}
template <class T>
__device__ void store_streaming(T* to, T value) {
  *to = value;
}
// nvcc would split some of these into two 8-byte stores.
__device__ inline void store_streaming(WordPair* to, WordPair value) {
  asm volatile("st.global.v2.u64 [%0], {%1, %2};"
               :
               : "l"(__cvta_generic_to_global(to)), "l"(value.x), "l"(value.y)
               : "memory");
}

template <class T>
__device__ T shuffle_xor(T value, int lane_mask) {
  return __shfl_xor_sync(~0U, value, lane_mask);
}
__device__ inline uint32_t shuffle(uint32_t value, int lane) {
  return __shfl_sync(~0U, value, lane);
}
__device__ inline uint32_t shuffle_up(uint32_t value, int by) {
  return __shfl_up_sync(~0U, value, by);
}
__device__ inline uint64_t ballot(bool vote) { return __ballot_sync(~0U, vote); }

// The SM above bit 2. Its warp slots belong to its four partitions in turn.
__device__ inline uint32_t wave_place() {
  uint32_t sm;
  uint32_t slot;
  asm volatile("mov.u32 %0, %%smid;" : "=r"(sm));
  asm volatile("mov.u32 %0, %%warpid;" : "=r"(slot));
  return sm << 2 | (slot & 3);
}

inline hipError_t allow_lds(const void* kernel, size_t bytes) {
  return cudaFuncSetAttribute(kernel, cudaFuncAttributeMaxDynamicSharedMemorySize, bytes);
}

__device__ inline uint32_t fused_multiply_add_halves(uint32_t a, uint32_t b, uint32_t c) {
  uint32_t result;
  asm("fma.rn.f16x2 %0, %1, %2, %3;" : "=r"(result) : "r"(a), "r"(b), "r"(c));
  return result;
}

__device__ inline uint32_t dot_bytes(uint32_t a, uint32_t b, uint32_t c) {
  return __dp4a(static_cast<int>(a), static_cast<int>(b), static_cast<int>(c));
}

__device__ inline Float2 fused_multiply_add(Float2 a, Float2 b, Float2 c) {
  return {fmaf(a.x, b.x, c.x), fmaf(a.y, b.y, c.y)};
}

__device__ inline uint16_t round_to_half(float value) {
  uint16_t bits;
  asm("cvt.rn.f16.f32 %0, %1;" : "=h"(bits) : "f"(value));
  return bits;
}
__device__ inline float widen_half(uint16_t bits) {
  float value;
  asm("cvt.f32.f16 %0, %1;" : "=f"(value) : "h"(bits));
  return value;
}

// Two instructions, each for eight columns.
struct HalfTile {
  static constexpr bool kPresent = true;
  static constexpr unsigned kPairs = 4;
  static constexpr unsigned kSums = 8;
  using Sums = float[kSums];

  __device__ static unsigned pair_place(unsigned lane, unsigned pair) {
    return (lane / 4 + pair % 2 * 8) * 8 + lane % 4 + pair / 2 * 4;
  }
  __device__ static unsigned sum_place(unsigned lane, unsigned sum) {
    return (lane / 4 + sum / 2 % 2 * 8) * 16 + sum / 4 * 8 + lane % 4 * 2 + sum % 2;
  }
  __device__ static void multiply_add(const uint32_t (&a)[kPairs], const uint32_t (&b)[kPairs],
                                      Sums& sums) {
#pragma unroll
    for (unsigned half = 0; half < 2; ++half) {
      float* four = sums + 4 * half;
      asm volatile(
          "mma.sync.aligned.m16n8k16.row.col.f32.f16.f16.f32 "
          "{%0, %1, %2, %3}, {%4, %5, %6, %7}, {%8, %9}, {%0, %1, %2, %3};"
          : "+f"(four[0]), "+f"(four[1]), "+f"(four[2]), "+f"(four[3])
          : "r"(a[0]), "r"(a[1]), "r"(a[2]), "r"(a[3]), "r"(b[half]), "r"(b[half + 2]));
    }
  }
};

template <class Word>
__device__ Word atomic_subtract(Word* from, Word value) {
  return atomicAdd(from, Word{0} - value);
}

template <class Real>
__device__ void atomic_add_in_hardware(Real* to, Real value) {
  atomicAdd(to, value);
}

__device__ inline uint64_t steady_ticks() {
  uint64_t nanoseconds;
  asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(nanoseconds));
  return nanoseconds;
}
constexpr uint64_t kMostSteadyTicksPerSecond = 1'000'000'000;
constexpr double kSteadyTickRates[] = {1e9};

__device__ inline void nap() { __nanosleep(4000); }

#endif

}  // namespace gpuqual::kernels
