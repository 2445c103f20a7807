// Runs operators on the GPU and judges their outputs.
#pragma once

#include "fixtures/check/check.hpp"
#include "gpuqual/buffer.hpp"
#include "gpuqual/comparison.hpp"
#include "kernels/operators/operation.hpp"
#include "suites/operators/operator_families.hpp"

namespace gpuqual {

// Each operation is a step, with all its tensors in `memory`. The first that is wrong ends the
// check, since a faulty GPU would fail the rest in the same way.
void verify_operations(Check& check, const Operations& operations, Memory memory);

// An element is right if some value within its error bound rounds to it. A failure tells of the
// first output that is wrong, since later ones may be computed from it.
Comparison compare_outputs(const kernels::Operation& operation,
                           const std::vector<kernels::Expected>& expected,
                           const std::vector<kernels::HostTensor>& actual);

}  // namespace gpuqual
