// Batch norm as in training, group norm, and local response normalisation (LRN) across channels.
#pragma once

#include "kernels/operators/tensor.hpp"

namespace gpuqual::kernels {

struct Operation;

struct ImageShape {
  int batch;
  int channels;
  int depth;
  int height;
  int width;

  GPUQUAL_HOST_DEVICE int pixels() const { return depth * height * width; }
  GPUQUAL_HOST_DEVICE int size() const { return batch * channels * pixels(); }
};

// The three kinds differ only in which elements form a set, which shares a mean and a variance.
struct Norm {
  enum class Kind {
    kPerActivation,  // one position in all images; a thread for each set
    kSpatial,        // one channel of all images; a block for each set
    kGroup,          // neighbouring channels of one image; a block for each set
  };

  static constexpr double kEpsilon = 1e-5;

  Kind kind;
  ImageShape shape;
  int groups = 1;

  GPUQUAL_HOST_DEVICE int parameters() const {
    return kind == Kind::kPerActivation ? shape.channels * shape.pixels() : shape.channels;
  }
  GPUQUAL_HOST_DEVICE int sets() const {
    return kind == Kind::kGroup ? shape.batch * groups : parameters();
  }
  GPUQUAL_HOST_DEVICE int set_size() const { return shape.size() / sets(); }

  // The index in the tensor of a set's member.
  GPUQUAL_HOST_DEVICE int element(int set, int member) const {
    if (kind == Kind::kGroup) return set * (shape.channels / groups * shape.pixels()) + member;
    if (kind == Kind::kPerActivation) return member * parameters() + set;
    const int image = member / shape.pixels();
    return (image * shape.channels + set) * shape.pixels() + member % shape.pixels();
  }

  // The index of its scale and bias.
  GPUQUAL_HOST_DEVICE int parameter(int set, int member) const {
    if (kind != Kind::kGroup) return set;
    return set % groups * (shape.channels / groups) + member / shape.pixels();
  }
};

struct NormForwardTensors {
  Tensor x, scale, bias;
  Tensor y, mean, inverse_deviation;
};

struct NormBackwardTensors {
  Tensor x, scale, dy;
  Tensor dx, dscale, dbias;
};

// y = x * (kOffset + kAlpha * (the mean of x^2 over `window` channels)) ^ -kBeta
struct Lrn {
  static constexpr float kOffset = 2;
  static constexpr float kAlpha = 1.5;
  static constexpr float kBeta = 0.75;

  ImageShape shape;
  int window;  // odd
};

Operation norm_forward_operation(Type type, Norm norm);
// Group norm has no such pass. The kernel computes the mean and variance again.
Operation norm_backward_operation(Type type, Norm norm);
Operation lrn_operation(Type type, Lrn lrn);

hipError_t norm_forward(Norm norm, const NormForwardTensors& tensors);
hipError_t norm_backward(Norm norm, const NormBackwardTensors& tensors);
hipError_t lrn_forward(Lrn lrn, Tensor x, Tensor y);

}  // namespace gpuqual::kernels
