// Kernels for the interpreter's tests. Each test says what its kernel must give.
#include <hip/hip_runtime.h>

#include "tests/emulator/isa/lane_functions.hpp"

using namespace lane_types;

#define KERNEL extern "C" __global__ void
template <class T, int kSize>
using Vector = T __attribute__((ext_vector_type(kSize)));
using Half2 = Vector<F16, 2>;
using Half4 = Vector<F16, 4>;
using Short2 = Vector<short, 2>;
using Short4 = Vector<short, 4>;

static __device__ U32 item() { return blockIdx.x * blockDim.x + threadIdx.x; }

// What depends only on the work-group is compiled for the scalar unit.
#define LANE_KERNEL(T, name, expression)                                                           \
  KERNEL T##_##name(const T* __restrict__ in, T* __restrict__ by_item, T* __restrict__ by_group) { \
    const auto function = [in](U32 index) -> T {                                                   \
      [[maybe_unused]] const T a = in[3 * index], b = in[3 * index + 1], c = in[3 * index + 2];    \
      return expression;                                                                           \
    };                                                                                             \
    by_item[item()] = function(item());                                                            \
    if constexpr (std::is_integral_v<T>) by_group[blockIdx.x] = function(blockIdx.x);              \
  }
ISA_EXACT_FUNCTIONS(LANE_KERNEL)
ISA_LIBRARY_FUNCTIONS(LANE_KERNEL)

template <class T>
static __device__ void pair_arithmetic(const Vector<T, 2>* in, Vector<T, 2>* out) {
  const Vector<T, 2> a = in[2 * item()];
  const Vector<T, 2> b = in[2 * item() + 1];
  out[item()] = (a.yx * b - a.xx) * T(2) + b.yy;
}
KERNEL pairs_F16(const Half2* in, Half2* out) { pair_arithmetic<F16>(in, out); }
KERNEL pairs_I16(const Short2* in, Short2* out) { pair_arithmetic<I16>(in, out); }
KERNEL pairs_F32(const Vector<F32, 2>* in, Vector<F32, 2>* out) { pair_arithmetic<F32>(in, out); }

#define INSTRUCTION_KERNEL(name, text) \
  KERNEL name(U32* out, U32 a, U32 b) { asm volatile(text : "+v"(*out) : "v"(a), "v"(b) : "vcc"); }
INSTRUCTION_KERNEL(sdwa_preserve,
                   "v_add_u32_sdwa %0, sext(%1), %2 dst_sel:BYTE_2 dst_unused:UNUSED_PRESERVE "
                   "src0_sel:BYTE_1 src1_sel:WORD_1")
INSTRUCTION_KERNEL(sdwa_extend,
                   "v_mov_b32_sdwa %0, %1 dst_sel:BYTE_1 dst_unused:UNUSED_SEXT src0_sel:BYTE_3")
INSTRUCTION_KERNEL(scale_and_clamp, "v_add_f32_e64 %0, -|%1|, %2 clamp div:2")
INSTRUCTION_KERNEL(high_half, "v_mad_u16 %0, %1, %2, 1 op_sel:[1,0,0,1]")
INSTRUCTION_KERNEL(toward_zero, "v_cvt_pkrtz_f16_f32 %0, %1, %2")
INSTRUCTION_KERNEL(unknown_instruction, "v_cubeid_f32 %0, %1, %2, %2")
INSTRUCTION_KERNEL(unknown_modifier, "v_add_co_u32_e64 %0, vcc, %1, %2 clamp")
#if defined(__gfx906__) || defined(__gfx908__) || defined(__gfx90a__) || defined(__gfx942__) || \
    defined(__gfx950__)
INSTRUCTION_KERNEL(dot_halves, "v_dot2_f32_f16 %0, %1, %2, %0")
INSTRUCTION_KERNEL(dot_bytes, "v_dot4_i32_i8 %0, %1, %2, %0")
#endif
#if defined(__gfx942__) || defined(__gfx950__)
INSTRUCTION_KERNEL(to_fp8, "v_cvt_pk_fp8_f32 %0, %1, %2 op_sel:[0,0,1]")
INSTRUCTION_KERNEL(from_bf8, "v_cvt_f32_bf8_sdwa %0, %1 src0_sel:BYTE_1")
#endif

#ifdef __gfx950__
INSTRUCTION_KERNEL(select_bits, "v_bitop3_b32 %0, %0, %1, %2 bitop3:0xca")
INSTRUCTION_KERNEL(to_bf16, "v_cvt_pk_bf16_f32 %0, %1, %2")
INSTRUCTION_KERNEL(shift_and_pack, "v_ashr_pk_i8_i32 %0, %1, %2, 4")
INSTRUCTION_KERNEL(maximum, "v_maximum3_f32 %0, %1, %2, %2")
KERNEL swap_halves(U32* out) {
  const auto swapped = __builtin_amdgcn_permlane32_swap(item(), 100 + item(), false, false);
  out[item()] = swapped[0];
  out[64 + item()] = swapped[1];
}
#endif

KERNEL cross_lane(int* out) {
  const int lane = threadIdx.x;
  const int value = 100 + lane;
  int* next = out + lane;
  const auto put = [&](int result) { *next = result, next += 64; };
  put(__shfl_xor(value, 5));
  put(__builtin_amdgcn_ds_permute(4 * (lane + 3), value));
  put(__builtin_amdgcn_ds_swizzle(value, 0x101f));
  put(__builtin_amdgcn_readlane(value, 17));
  put(__builtin_amdgcn_update_dpp(-1, value, 0x1b, 0xf, 0xf, false));
  put(__builtin_amdgcn_update_dpp(-1, value, 0x112, 0xf, 0xf, false));
  put(__builtin_amdgcn_update_dpp(-1, value, 0x101, 0xf, 0x9, true));
  put(__builtin_amdgcn_update_dpp(-1, value, 0x142, 0xa, 0xf, false));
  put(__popcll(__ballot(lane % 3 == 0)) + __lane_id());
}

#define MATRIX_KERNEL(name, n, Factors, Element)                                               \
  KERNEL mfma_##name(const Factors* a, const Factors* b, Vector<Element, (n) * (n) / 64>* d) { \
    d[item()] = __builtin_amdgcn_mfma_##name(a[item()], b[item()], d[item()], 0, 0, 0);        \
  }
#if defined(__gfx908__) || defined(__gfx90a__) || defined(__gfx942__) || defined(__gfx950__)
MATRIX_KERNEL(f32_16x16x4f32, 16, float, float)
MATRIX_KERNEL(f32_32x32x2f32, 32, float, float)
MATRIX_KERNEL(f32_16x16x16f16, 16, Half4, float)
MATRIX_KERNEL(f32_32x32x8f16, 32, Half4, float)
#endif
#if defined(__gfx908__) || defined(__gfx90a__)
MATRIX_KERNEL(f32_16x16x8bf16, 16, Short2, float)
MATRIX_KERNEL(i32_16x16x16i8, 16, int, int)
#endif
#if defined(__gfx90a__) || defined(__gfx942__) || defined(__gfx950__)
MATRIX_KERNEL(f32_16x16x16bf16_1k, 16, Short4, float)
MATRIX_KERNEL(f32_32x32x8bf16_1k, 32, Short4, float)
MATRIX_KERNEL(f64_16x16x4f64, 16, double, double)
KERNEL float_atomic(float* sum) { unsafeAtomicAdd(sum, 1.0F); }
#endif
#if defined(__gfx942__) || defined(__gfx950__)
MATRIX_KERNEL(i32_16x16x32_i8, 16, long, int)
MATRIX_KERNEL(f32_16x16x32_fp8_fp8, 16, long, float)
#endif

#ifdef __gfx950__
using Half8 = Vector<_Float16, 8>;
MATRIX_KERNEL(f32_16x16x32_f16, 16, Half8, float)
#endif

KERNEL copy_quads(const Vector<U32, 4>* in, Vector<U32, 4>* out, U32 stride) {
  out[item()] = in[item() * stride];
}

KERNEL reverse_in_lds(U32* data) {
  __shared__ U32 shared[256];
  shared[threadIdx.x] = data[item()];
  __syncthreads();
  data[item()] = shared[blockDim.x - 1 - threadIdx.x];
}

KERNEL swap_with_lds(U32* data) {
  __shared__ volatile U32 shared[64];
  const U32 found = shared[threadIdx.x];
  shared[threadIdx.x] = data[item()];
  data[item()] = found;
}

static __device__ __attribute__((noinline)) U32 sum_through_pointer(const U32* values, U32 count) {
  U32 copies[40];
  for (U32 index = 0; index < count; ++index) copies[index * 7 % count] = values[index];
  U32 sum = 0;
  for (U32 index = 0; index < count; ++index) sum += copies[index * 3 % count];
  return sum;
}

KERNEL private_arrays(U32* out, U32 count) {
  __shared__ U32 shared[40];
  U32 own[40];
  for (U32 index = 0; index < count; ++index) own[index] = item() + index, shared[index] = 2;
  __syncthreads();
  out[item()] = sum_through_pointer(item() % 2 == 0 ? own : shared, count);
}

KERNEL indexed_registers(Vector<U32, 32>* data, U32 from, U32 to) {
  Vector<U32, 32> values = data[item()];
  values[to] = values[from] + 1;
  data[item()] = values;
}

static __device__ void apply_atomics(U32* words) {
  atomicAdd(&words[0], 3);
  atomicMax(&words[1], item());
  atomicOr(&words[2], 1U << item() % 20);
  atomicInc(&words[3], 99);
  for (U32 seen = 0, old; (old = atomicCAS(&words[4], seen, seen + 2)) != seen;) seen = old;
  atomicAdd(reinterpret_cast<unsigned long long*>(&words[6]), 1ULL << 31);
}

KERNEL global_atomics(U32* words) { apply_atomics(words); }

KERNEL lds_atomics(U32* words) {
  __shared__ __attribute__((aligned(8))) U32 shared[8];
  shared[threadIdx.x % 8] = 0;
  __syncthreads();
  apply_atomics(shared);
  __syncthreads();
  words[threadIdx.x % 8] = shared[threadIdx.x % 8];
}

KERNEL identify(U32* out) {
  out[2 * blockIdx.x] = __builtin_amdgcn_s_getreg(31 << 11 | 4);
  out[2 * blockIdx.x + 1] = __builtin_amdgcn_s_getreg(3 << 11 | 20);
}

KERNEL count_visits(U32 (*visits)[8][14]) {
  atomicAdd(&visits[4 * blockIdx.z + threadIdx.z][4 * blockIdx.y + threadIdx.y][item()], 1);
}

KERNEL multiply_adds(float* data, U32 rounds) {
  float value = data[item()];
#pragma unroll 32
  for (U32 round = 0; round < rounds; ++round) value = __builtin_fmaf(value, value, 0.0F);
  data[item()] = value;
}

// Each wave waits for the one after it.
KERNEL relay(volatile U32* turn) {
  while (*turn != item() / 64) {
  }
  *turn = item() / 64 - 1;
}

KERNEL call_host(volatile U32* answer) {
  __builtin_amdgcn_s_sendmsg(1, 42);
  while (*answer == 0) __builtin_amdgcn_s_sleep(1);
}

KERNEL wait_ticks(U64* times, U64 ticks) {
  times[0] = __builtin_amdgcn_s_memrealtime();
  while (__builtin_amdgcn_s_memrealtime() - times[0] < ticks) {
  }
  times[1] = __builtin_amdgcn_s_memtime();
}

KERNEL trap() { __builtin_trap(); }
