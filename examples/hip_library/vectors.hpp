// Arithmetic on arrays that the GPU can reach. Each call only puts its work on the null stream.
#pragma once

#include <cstddef>

#include "gpu_runtime.hpp"

namespace vectors {

// x[i] = first + i
hipError_t count_up(float* x, size_t size, float first);

hipError_t copy(float* to, const float* from, size_t size);

// y[i] += a * x[i]
hipError_t saxpy(float* y, float a, const float* x, size_t size);

}  // namespace vectors
