// Runs operators on the GPU and judges their outputs.
#pragma once

#include "fixtures/check/check.hpp"
#include "fixtures/hip/buffer.hpp"
#include "suites/operators/operator_families.hpp"

namespace gpuqual {

// Each operation is a step, with all its tensors in `memory`. The first that is wrong ends the
// check, since a faulty GPU would fail the rest in the same way.
void verify_operations(Check& check, const Operations& operations, Memory memory);

}  // namespace gpuqual
