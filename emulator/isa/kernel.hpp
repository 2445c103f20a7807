// What is the same for all work-groups of a dispatch, from its packet and kernel descriptor.
#pragma once

#include <array>
#include <vector>

#include "emulator/isa/code_cache.hpp"

namespace gpuqual::vnode::isa {

using Extent = std::array<uint32_t, 3>;

// In the second word of a buffer resource; of those that compilers use, only scratch has it.
inline constexpr uint32_t kSwizzledBuffer = 1U << 31;

struct Kernel {
  // Throws PageFault, or Unsupported for a launch that no GPU takes.
  Kernel(const Target& target, const Dispatch& dispatch, TranslationCache& memory);

  uint64_t group_count() const { return uint64_t{groups[0]} * groups[1] * groups[2]; }
  uint32_t waves_per_group() const { return (group[0] * group[1] * group[2] + 63) / 64; }

  Extent grid;    // in work-items
  Extent group;   // those at the grid's far edges may be smaller
  Extent groups;  // how many there are
  uint32_t lds_bytes;
  uint32_t mode = 0;
  std::vector<uint32_t> user_sgprs;
  std::array<bool, 3> wants_group_id{};
  CodeBlock start;  // empty; it leads to the entry point
};

}  // namespace gpuqual::vnode::isa
