// Holds a compiled kernel against the plan that it was written to.
#pragma once

#include <map>

#include "tests/kernels/code_object.hpp"

namespace gpuqual::test {

enum class Hot { kLoop, kWholeKernel };

struct KernelPlan {
  Hot hot = Hot::kLoop;
  // By the start of their mnemonics, with the least number of each in the hot part. It may have no
  // other access to global memory.
  std::map<std::string, unsigned> instructions;
  // For all other vector instructions there; a 32-bit multiply takes four.
  unsigned most_other_cycles = 0;
  unsigned waves_per_simd = 8;
};

// How the kernel falls short; empty if it does not. No kernel may use scratch.
std::vector<std::string> audit(const CompiledKernel& kernel, const std::string& gfx,
                               const KernelPlan& plan);

}  // namespace gpuqual::test
