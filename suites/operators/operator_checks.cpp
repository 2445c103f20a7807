// The operators of neural networks, in device memory, against double-precision references: a check
// for each family and type, such as Convolution.WinogradFp16.
#include "suites/operators/operator_run.hpp"

namespace gpuqual {
namespace {

void register_operator_check(const OperatorFamily& family, kernels::Type type) {
  std::string name = family.name + type_name(type);
  if (name == "Reduction.SumFp32") name = "Reduction.Sum";
  const bool is_quick = name == "Reduction.Sum" || name == "Softmax.ForwardFp32";
  const CheckSpec spec{.purpose = fmt::format("{} ({})", family.purpose, type_name(type)),
                       .level = is_quick ? Level::kQuick : Level::kStandard,
                       .finding = kind::kWrongResult};
  register_check(name, spec, [&family, type](Check& check) {
    const auto scale = check.by_budget(OperatorScale::kLarge, OperatorScale::kSmall);
    verify_operations(check, family.operations(type, scale), Memory::kDevice);
  });
}

const bool operator_checks_are_registered = [] {
  for (const OperatorFamily& family : operator_families()) {
    for (const kernels::Type type : kOperatorTypes) register_operator_check(family, type);
  }
  return true;
}();

}  // namespace
}  // namespace gpuqual
