#ifndef __HIP_PLATFORM_NVIDIA__
#include <hip/hip_runtime.h>
#endif

#include "vectors.hpp"

namespace vectors {
namespace {

constexpr unsigned kBlock = 256;

__device__ size_t element() { return size_t{blockIdx.x} * kBlock + threadIdx.x; }

__global__ void count_up_kernel(size_t size, float* x, float first) {
  if (const size_t i = element(); i < size) x[i] = first + static_cast<float>(i);
}

__global__ void copy_kernel(size_t size, float* to, const float* from) {
  if (const size_t i = element(); i < size) to[i] = from[i];
}

__global__ void saxpy_kernel(size_t size, float* y, float a, const float* x) {
  if (const size_t i = element(); i < size) y[i] += a * x[i];
}

template <class Kernel, class... Arguments>
hipError_t launch(Kernel kernel, size_t size, Arguments... arguments) {
  if (size == 0) return hipSuccess;
  kernel<<<(size + kBlock - 1) / kBlock, kBlock>>>(size, arguments...);
  return hipGetLastError();
}

}  // namespace

hipError_t count_up(float* x, size_t size, float first) {
  return launch(count_up_kernel, size, x, first);
}

hipError_t copy(float* to, const float* from, size_t size) {
  return launch(copy_kernel, size, to, from);
}

hipError_t saxpy(float* y, float a, const float* x, size_t size) {
  return launch(saxpy_kernel, size, y, a, x);
}

}  // namespace vectors
