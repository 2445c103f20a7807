// Reading compiled gfx90a and gfx942 kernels: their resources and their instructions.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace gpuqual::test {

struct CompiledKernel {
  std::string name;  // demangled
  std::string_view code;
  unsigned scratch_bytes = 0;
  unsigned lds_bytes = 0;
  unsigned vector_registers = 0;  // as allocated, accumulators included
  unsigned scalar_registers = 0;
};

using Mnemonics = std::vector<std::string>;

struct Listing {
  Mnemonics whole;
  std::vector<Mnemonics> loops;  // from the target of each backward branch to that branch
};

// The code objects for `target`, such as gfx90a:xnack+, in all the offload bundles within `file`.
std::vector<std::string_view> code_objects_in(std::string_view file, const std::string& target);

std::vector<CompiledKernel> kernels_in(std::string_view code_object);

Listing disassemble(std::string_view code, const std::string& gfx);

}  // namespace gpuqual::test
