// The kernels of vnode-probe. Each function launches one on the default stream.
#pragma once

#include <cstddef>
#include <cstdint>

namespace gpuqual::vnode::probe {

// Counts are multiples of 1024.
void fill(uint32_t* words, size_t count, uint32_t value);
void increment(uint32_t* words, size_t count);
void triad(float* a, const float* b, const float* c, size_t count);
// Writes 7 * `factor` for each thread, by way of LDS.
void multiply_through_lds(float* products, size_t count, float factor);
// The two counters together grow by `count`.
void count_threads(uint32_t* counters, size_t count);
void spin_until_set(const uint32_t* flag);
void trap();

}  // namespace gpuqual::vnode::probe
