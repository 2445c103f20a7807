#include <type_traits>

#include "kernels/fma.hpp"
#include "kernels/fma_chains.hpp"
#include "kernels/half.hpp"
#include "kernels/launch.hpp"

namespace gpuqual::kernels {
namespace {

template <class T>
__global__ __launch_bounds__(kFmaThreads) void fma_kernel(T* out, int rounds, uint32_t seed,
                                                          T addend) {
  const unsigned thread = blockIdx.x * kFmaThreads + threadIdx.x;
  FmaChains<T> chains(seed, thread % kFmaVariants);
#ifndef __HIP_PLATFORM_NVIDIA__
  // This keeps the addend in a vector register. An MI300 can issue FP64 instructions with only one
  // such operand two at a time, and would then outrun the peak from which its limits follow.
  if constexpr (std::is_same_v<T, double>) asm("" : "+v"(addend));
#endif
  chains.advance(rounds, addend);
  out[thread] = chains.sum();
}

template <Packed kType>
__global__ __launch_bounds__(kFmaThreads) void packed_kernel(uint32_t* out, int rounds,
                                                             uint32_t seed, uint32_t addends) {
  const unsigned thread = blockIdx.x * kFmaThreads + threadIdx.x;
  uint32_t words[kFmaChains];
#pragma unroll
  for (int i = 0; i < kFmaChains; ++i)
    words[i] = packed_start(kType, seed, thread % kFmaVariants, i);
#pragma unroll 1
  for (int round = 0; round < rounds; ++round) {
#pragma unroll
    for (int step = 0; step < kFmaStepsPerRound; ++step) {
#pragma unroll
      for (int i = 0; i < kFmaChains; ++i) {
        const uint32_t other = words[(i + kFmaChains / 2) % kFmaChains];
        words[i] = kType == Packed::kFp16 ? fused_multiply_add_halves(words[i], words[i], addends)
                                          : dot_bytes(other, other, words[i]);
      }
    }
  }
  uint32_t sum = 0;
#pragma unroll
  for (const uint32_t word : words) sum += word;
  out[thread] = sum;
}

}  // namespace

template <class T>
hipError_t fma_chains(T* out, unsigned blocks, int rounds, uint32_t seed) {
  return launch(fma_kernel<T>, {blocks, kFmaThreads}, out, rounds, seed,
                static_cast<T>(kFmaAddend));
}
template hipError_t fma_chains(float*, unsigned, int, uint32_t);
template hipError_t fma_chains(double*, unsigned, int, uint32_t);

hipError_t packed_chains(Packed type, uint32_t* out, unsigned blocks, int rounds, uint32_t seed) {
  const auto kernel =
      type == Packed::kFp16 ? packed_kernel<Packed::kFp16> : packed_kernel<Packed::kInt8>;
  return launch(kernel, {blocks, kFmaThreads}, out, rounds, seed, Half(kFmaAddend).bits * 0x10001U);
}

}  // namespace gpuqual::kernels
