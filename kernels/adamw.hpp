// One AdamW step on FP32 tensors, in the forms that training frameworks give it. All forms round
// alike. Results go to tensors of their own, so a step can be repeated and its outputs poisoned.
#pragma once

#include <cstddef>
#include <cstdint>

#include "gpuqual/hip.hpp"

namespace gpuqual::kernels {

constexpr unsigned kAdamWTensors = 10;
// Every count of elements is a multiple of this.
constexpr size_t kAdamWGranule = 1024;

struct AdamWSettings {
  double learning_rate = 1e-3;
  double beta1 = 0.9;
  double beta2 = 0.999;
  double epsilon = 1e-8;
  double weight_decay = 1e-2;
  int step = 10;
};

// What the kernels multiply and add by.
struct AdamWFactors {
  explicit AdamWFactors(const AdamWSettings& settings);

  float decay, beta1, rest1, beta2, rest2, correction2, epsilon, step_size;
};

// An unfused step is these element-wise passes, in this order.
enum class AdamWPass {
  kDecay,        // of the weight x
  kMean,         // from the old mean x and the gradient y
  kVariance,     // from the old variance x and the gradient y
  kDenominator,  // from the new variance x
  kUpdate,       // of the decayed weight x, by the new mean y over the denominator z
};
constexpr unsigned kAdamWPasses = 5;

// Null where the pass takes fewer. `out` may be `x`.
struct AdamWOperands {
  float* out;
  const float* x;
  const float* y;
  const float* z;
};

// The work of a multi-tensor launch. Like the frameworks' tables, it has room for as much as fits
// in a kernel's 4 KB of arguments, however little is used.
struct AdamWTable {
  struct Chunk {
    uint32_t tensor;
    uint32_t first;  // element
  };
  static constexpr unsigned kMostChunks = 240;

  AdamWOperands tensors[64];
  Chunk chunks[kMostChunks];
};

struct AdamWChunks {
  unsigned count;
  size_t elements;  // of each
};

struct AdamWTensor {
  const float *weight, *gradient, *mean, *variance;
  float *new_weight, *new_mean, *new_variance;
};

struct AdamWTensors {
  AdamWTensor each[kAdamWTensors];
};

hipError_t adamw_pass(AdamWPass pass, const AdamWFactors& factors, const AdamWOperands& tensor,
                      size_t elements);
hipError_t adamw_pass_by_value(AdamWPass pass, const AdamWFactors& factors, const AdamWTable& table,
                               AdamWChunks chunks);
// `table` is in device memory.
hipError_t adamw_pass_by_pointer(AdamWPass pass, const AdamWFactors& factors,
                                 const AdamWTable* table, AdamWChunks chunks);

// The whole step, on `elements` of each tensor.
hipError_t adamw_fused(const AdamWFactors& factors, const AdamWTensors& tensors, size_t elements);

}  // namespace gpuqual::kernels
