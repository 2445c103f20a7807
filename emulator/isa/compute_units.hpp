// The CUs of a GPU, and the order in which the dispatcher deals work-groups to them.
#pragma once

#include <vector>

#include "emulator/isa/dispatch.hpp"

namespace gpuqual::vnode::isa {

struct ComputeUnit {
  unsigned xcd = 0;
  unsigned engine = 0;
  unsigned id = 0;
  unsigned rank = 0;  // in the order of the three above
};

// Round the XCDs first, then the shader engines, then an engine's CUs. The bits of a CU mask
// count in the same order.
std::vector<ComputeUnit> dealing_order(const GpuShape& gpu, const std::vector<uint32_t>& mask);

}  // namespace gpuqual::vnode::isa
