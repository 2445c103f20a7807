// Compares every element of an operator's outputs with its reference.
#include "gpuqual/comparison.hpp"
#include "suites/operators/operator_run.hpp"

namespace gpuqual {
namespace {

// Rounding keeps order, so this needs no allowance for the type, even among its subnormals.
// False for a NaN on either side, and for a bound that is not finite.
template <class T>
bool may_round_to(kernels::Bounded expected, T actual) {
  const auto stored = [](double value) { return static_cast<float>(static_cast<T>(value)); };
  const auto value = static_cast<float>(actual);
  return std::isfinite(expected.error) && stored(expected.value - expected.error) <= value &&
         value <= stored(expected.value + expected.error);
}

template <class T>
Comparison compare_output(const kernels::Expected& expected, const kernels::HostTensor& output) {
  const auto* actual = static_cast<const T*>(output.view().data);
  return compare_in_parallel(expected.size(), [&](size_t first, size_t count) {
    Comparison comparison{.compared = count};
    for (size_t i = first; i < first + count; ++i) {
      if (may_round_to(expected[i], actual[i])) continue;
      add_mismatch(comparison, i, static_cast<T>(expected[i].value), actual[i]);
    }
    return comparison;
  });
}

}  // namespace

Comparison compare_outputs(const kernels::Operation& operation,
                           const std::vector<kernels::Expected>& expected,
                           const std::vector<kernels::HostTensor>& actual) {
  Comparison all;
  for (size_t i = 0; i < operation.outputs.size(); ++i) {
    Comparison one = actual[i].type == kernels::Type::kFp16
                         ? compare_output<kernels::Half>(expected[i], actual[i])
                         : compare_output<float>(expected[i], actual[i]);
    if (!one.passed()) {
      one.remark = "the output is " + operation.outputs[i].name;
      return one;
    }
    all.merge(one);
  }
  return all;
}

}  // namespace gpuqual
