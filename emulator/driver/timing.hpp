// How long work takes on the modelled GPU. A rate in GB/s is also one in bytes per nanosecond.
#pragma once

#include <bitset>
#include <vector>

#include "emulator/isa/dispatch.hpp"
#include "emulator/node/config.hpp"

namespace gpuqual::vnode {

// Work that takes `least_ns` at best, and has to share some paths with the work of other queues.
struct Demand {
  // The link between two places, one way; or, from a GPU to itself, its CUs and VRAM.
  struct Use {
    int from;
    int to;
    double ns;
  };

  double least_ns = 0;
  std::vector<Use> uses;
};

// `peers` are the other GPUs whose memory the kernel touched.
Demand kernel_demand(const NodeConfig& config, int gpu, double engine_mhz, const DispatchCost& cost,
                     std::bitset<kMaxGpus> peers);

Demand copy_demand(const NodeConfig& config, int from, int to, uint64_t bytes);

// To move one granule of shared memory into or out of VRAM.
double migration_ns(PcieLink link, uint64_t bytes);

}  // namespace gpuqual::vnode
