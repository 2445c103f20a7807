// One process's part in the VRAM of the node's GPUs.
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "emulator/node/node.hpp"

namespace gpuqual::vnode {

// VRAM taken for one purpose.
struct VramClaim {
  int gpu = 0;
  uint64_t bytes = 0;
  std::vector<uint32_t> blocks;  // where it lies, in kVramBlock; empty if it was only counted
};

class Vram {
 public:
  Vram(const Node& node, int slot) : node_(node), slot_(slot) {}

  // Claims of more than one block get the lowest free ones or, for scratch and migrated pages, the
  // highest. Smaller claims, which are mostly the runtime's code and tables, are only counted, so
  // that no fault of a place can hit them.
  std::optional<VramClaim> claim(int gpu, uint64_t bytes, bool from_top) const;
  void release(const VramClaim& claim) const;
  uint64_t available(int gpu) const;

 private:
  const Node& node_;
  int slot_;
};

}  // namespace gpuqual::vnode
