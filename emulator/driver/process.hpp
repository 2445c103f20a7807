// What the driver keeps for the process that it is loaded into.
#pragma once

#include <atomic>
#include <deque>

#include "emulator/driver/buffers.hpp"
#include "emulator/driver/events.hpp"
#include "emulator/driver/gpu.hpp"
#include "emulator/driver/svm.hpp"
#include "emulator/driver/timeline.hpp"
#include "emulator/driver/vram.hpp"

namespace gpuqual::vnode {

// The GPUs' clock counts at 100 MHz.
constexpr uint64_t kNanosecondsPerTick = 10;

// The parts that all queues share. Each has its own lock.
struct Process {
  Process(const Node& of_node, int node_slot) : node(of_node), slot(node_slot) {
    for (int gpu = 0; gpu < config.gpu_count(); ++gpu) gpus.emplace_back(node, slot, gpu, events);
  }

  const Node& node;
  const int slot;
  const NodeConfig& config = node.config();
  std::atomic<bool> xnack = config.xnack_by_default();
  // The host's clock, in nanoseconds, at modelled time 0.
  std::atomic<uint64_t> epoch_ns = 0;
  Events events;
  Vram vram{node, slot};
  Buffers buffers{node, vram};
  Svm svm{node, vram};
  Timeline timeline;
  std::deque<Gpu> gpus;
};

}  // namespace gpuqual::vnode
