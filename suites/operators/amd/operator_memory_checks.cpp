// Every operator again, on memory that lives on the host or migrates from it.
#include "suites/operators/operator_run.hpp"

namespace gpuqual {
namespace {

void check_operators_in(Check& check, Memory memory) {
  // The large shapes would add nothing but time on the bus.
  const auto scale = check.by_budget(OperatorScale::kMedium, OperatorScale::kSmall);
  for (const OperatorFamily& family : operator_families()) {
    for (const kernels::Type type : kOperatorTypes) {
      verify_operations(check, family.operations(type, scale), memory);
    }
  }
}

}  // namespace

GPUQUAL_CHECK(OperatorMemory, Pinned, .purpose = "Every operator, on pinned host memory",
              .level = Level::kStandard) {
  check_operators_in(check, Memory::kPinned);
}

GPUQUAL_CHECK(OperatorMemory, Managed, .purpose = "Every operator, on managed memory",
              .level = Level::kStandard) {
  check_operators_in(check, Memory::kManaged);
}

GPUQUAL_CHECK(OperatorMemory, Malloc, .purpose = "Every operator, on plain malloc memory",
              .level = Level::kStandard, .only_xnack = Xnack::kOn) {
  check_operators_in(check, Memory::kPageable);
}

}  // namespace gpuqual
