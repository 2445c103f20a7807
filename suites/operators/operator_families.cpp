#include "suites/operators/operator_families.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "kernels/operators/activation.hpp"
#include "kernels/operators/convolution.hpp"
#include "kernels/operators/ctc.hpp"
#include "kernels/operators/normalization.hpp"
#include "kernels/operators/pooling.hpp"
#include "kernels/operators/rows.hpp"

namespace gpuqual {
namespace {

using kernels::ConvolutionMethod;
using kernels::Norm;
using kernels::Type;

template <class Shape>
struct ShapesByScale {
  std::vector<Shape> small;
  std::vector<Shape> medium;
  std::vector<Shape> large;
};

// add(operations, type, shape) appends the variants of one shape.
template <class Shape, class Add>
auto at_shapes(const ShapesByScale<Shape>& shapes, Add add) {
  return [=](Type type, OperatorScale scale) {
    Operations operations;
    const auto add_all = [&](const std::vector<Shape>& list) {
      for (const Shape& shape : list) add(operations, type, shape);
    };
    add_all(shapes.small);
    if (scale >= OperatorScale::kMedium) add_all(shapes.medium);
    if (scale >= OperatorScale::kLarge) add_all(shapes.large);
    return operations;
  };
}

// For a family without variants.
template <class Shape>
auto one_at_shapes(const ShapesByScale<Shape>& shapes, kernels::Operation (*make)(Type, Shape)) {
  return at_shapes(shapes, [=](Operations& operations, Type type, Shape shape) {
    operations.push_back(make(type, shape));
  });
}

auto sum_cases() {
  // 331 rows are more blocks than any GPU has CUs.
  return one_at_shapes<kernels::RowShape>(
      {.small = {{1, 1}, {7, 1031}, {331, 3}}, .medium = {{263, 2053}}, .large = {{4096, 4096}}},
      kernels::sum_operation);
}

auto softmax_cases(decltype(kernels::softmax_forward_operation)* make) {
  const ShapesByScale<kernels::RowShape> shapes{
      .small = {{3, 37}, {5, 1031}}, .medium = {{2, 1}, {131, 4099}}, .large = {{4096, 1000}}};
  return at_shapes(shapes, [=](Operations& operations, Type type, kernels::RowShape shape) {
    operations.push_back(make(type, kernels::Softmax::kPlain, shape));
    operations.push_back(make(type, kernels::Softmax::kLog, shape));
  });
}

auto activation_cases(decltype(kernels::activation_forward_operation)* make) {
  const ShapesByScale<int> counts{.small = {4133}, .medium = {300'007}, .large = {1 << 21}};
  return at_shapes(counts, [=](Operations& operations, Type type, int count) {
    for (int kind = 0; kind < kernels::kActivations; ++kind) {
      operations.push_back(make(type, static_cast<kernels::Activation>(kind), count));
    }
  });
}

auto batch_norm_cases(Norm::Kind kind) {
  const ShapesByScale<kernels::ImageShape> shapes{.small = {{9, 5, 1, 7, 11}},
                                                  .medium = {{17, 19, 5, 13, 23}},
                                                  .large = {{32, 256, 1, 28, 28}}};
  return at_shapes(shapes, [=](Operations& operations, Type type, kernels::ImageShape shape) {
    operations.push_back(kernels::norm_forward_operation(type, {kind, shape}));
    operations.push_back(kernels::norm_backward_operation(type, {kind, shape}));
  });
}

auto group_norm_cases() {
  constexpr auto kGroup = Norm::Kind::kGroup;
  return one_at_shapes<Norm>({.small = {{kGroup, {2, 9, 3, 5, 7}, 3}},
                              .medium = {{kGroup, {13, 35, 1, 29, 37}, 5}},
                              .large = {{kGroup, {512, 32, 12, 12, 12}, 4}}},
                             kernels::norm_forward_operation);
}

auto lrn_cases() {
  return one_at_shapes<kernels::Lrn>({.small = {{{2, 7, 1, 9, 11}, 5}},
                                      .medium = {{{7, 67, 1, 29, 37}, 3}},
                                      .large = {{{16, 96, 1, 55, 55}, 5}}},
                                     kernels::lrn_operation);
}

auto ctc_cases() {
  return one_at_shapes<kernels::CtcShape>(
      {.small = {{21, 3, 5, 5}},
       .medium = {{509, 13, 29, kernels::CtcShape::kMostLabels}},
       .large = {{160, 512, 29, 40}}},
      kernels::ctc_operation);
}

struct PoolingShape {
  int batch;
  int channels;
  kernels::PoolingAxis depth, height, width;  // size, window, stride, padding
};

auto pooling_cases(const ShapesByScale<PoolingShape>& shapes) {
  using Kind = kernels::Pooling::Kind;
  return at_shapes(shapes, [](Operations& operations, Type type, PoolingShape shape) {
    for (const Kind kind : {Kind::kMax, Kind::kAverage}) {
      operations.push_back(kernels::pooling_operation(
          type, {kind, shape.batch, shape.channels, shape.depth, shape.height, shape.width}));
    }
  });
}

auto pooling_2d_cases() {
  return pooling_cases({.small = {{2, 3, {}, {17, 3, 2, 1}, {13, 2, 3, 0}}},
                        .medium = {{5, 19, {}, {67, 5, 3, 2}, {71, 3, 1, 1}}},
                        .large = {{8, 64, {}, {112, 3, 2, 1}, {112, 3, 2, 1}}}});
}

auto pooling_3d_cases() {
  return pooling_cases({.small = {{1, 3, {5, 2, 1, 0}, {9, 3, 2, 1}, {11, 3, 2, 0}}},
                        .medium = {{3, 11, {17, 3, 2, 1}, {23, 2, 2, 0}, {37, 3, 1, 1}}},
                        .large = {{4, 32, {16, 3, 2, 1}, {56, 3, 2, 1}, {56, 3, 2, 1}}}});
}

auto convolution_cases(ConvolutionMethod method) {
  // ReLU hides any error in a negative sum, so most shapes leak.
  constexpr float kLeak = 0.125;
  const int channels = method == ConvolutionMethod::kDirect1x1 ? 256 : 64;
  const ShapesByScale<kernels::Convolution> shapes{
      .small = {{2, 19, 5, 17, 17, kLeak}, {1, 3, 17, 3, 5, 0}},
      .medium = {{3, 37, 45, 51, 43, kLeak}, {1, 64, 56, 56, 64, 0}},
      .large = {{64, channels, 56, 56, 64, kLeak}}};
  return at_shapes(shapes, [=](Operations& operations, Type type, kernels::Convolution shape) {
    operations.push_back(kernels::convolution_operation(type, method, shape));
  });
}

}  // namespace

const std::vector<OperatorFamily>& operator_families() {
  static const std::vector<OperatorFamily> families{
      {"Reduction.Sum", "Sums of rows, and their total", sum_cases()},
      {"Softmax.Forward", "Softmax and log softmax",
       softmax_cases(kernels::softmax_forward_operation)},
      {"Softmax.Backward", "The gradients of softmax and log softmax",
       softmax_cases(kernels::softmax_backward_operation)},
      {"Activation.Forward", "Ten activation functions",
       activation_cases(kernels::activation_forward_operation)},
      {"Activation.Backward", "The gradients of ten activation functions",
       activation_cases(kernels::activation_backward_operation)},
      {"BatchNorm.PerActivation", "Batch norm of each activation, forward and backward",
       batch_norm_cases(Norm::Kind::kPerActivation)},
      {"BatchNorm.Spatial", "Batch norm of each channel, forward and backward",
       batch_norm_cases(Norm::Kind::kSpatial)},
      {"GroupNorm.Forward", "Group norm", group_norm_cases()},
      {"Lrn.Forward", "Local response normalisation", lrn_cases()},
      {"Ctc.Loss", "The CTC loss", ctc_cases()},
      {"Pooling.TwoD", "2-D max and average pooling, forward and backward", pooling_2d_cases()},
      {"Pooling.ThreeD", "3-D max and average pooling, forward and backward", pooling_3d_cases()},
      {"Convolution.Direct1x1", "Direct 1x1 convolution with bias and activation",
       convolution_cases(ConvolutionMethod::kDirect1x1)},
      {"Convolution.Direct3x3", "Direct 3x3 convolution with bias and activation",
       convolution_cases(ConvolutionMethod::kDirect3x3)},
      {"Convolution.Winograd", "Winograd F(2x2,3x3) convolution with bias and activation",
       convolution_cases(ConvolutionMethod::kWinograd)},
  };
  return families;
}

std::string type_name(Type type) { return type == Type::kFp16 ? "Fp16" : "Fp32"; }

std::string describe(const kernels::Operation& operation) {
  std::string text = operation.function;
  if (!operation.variant.empty()) text += ' ' + operation.variant;
  text += ' ' + type_name(operation.inputs.front().type);
  for (const kernels::TensorSpec& input : operation.inputs) {
    text += fmt::format(" {}={}", input.name, fmt::join(input.shape, "x"));
  }
  for (const auto& [name, values] : operation.settings) {
    text += fmt::format(" {}={:g}", name, fmt::join(values, "x"));
  }
  return text;
}

}  // namespace gpuqual
