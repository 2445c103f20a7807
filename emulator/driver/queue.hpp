// What compute and copy queues have in common: a ring, a thread that serves it, and a clock.
#pragma once

#include <functional>
#include <memory>
#include <thread>

#include "emulator/driver/gpu_view.hpp"
#include "emulator/driver/process.hpp"

namespace gpuqual::vnode {

class Queue {
 public:
  Queue(Process& process, Gpu& gpu, const kfd::CreateQueue& ring)
      : process_(process), gpu_(gpu), ring_(ring), memory_(process, gpu.index()) {}
  virtual ~Queue() = default;

  // Throws PageFault if the write pointer is not in the GPU's memory.
  void start();
  // Abandons the packet in flight and all that follow.
  void halt() { process_.timeline.close(inbox_); }
  // Halts, and waits for the thread. It must come before destruction.
  void stop();

  int gpu_index() const { return gpu_.index(); }
  void forget_translations() { memory_.forget_translations(); }
  virtual void set_cu_mask(const std::vector<uint32_t>& /*mask*/) {}

 protected:
  struct Halted {};

  // Executes one packet, and returns the position of the next.
  virtual uint64_t execute(uint64_t position, const Horizons& horizons) = 0;

  // These throw Halted when the queue is halted.
  void await(const std::function<bool()>& ready);
  void await_write(uint64_t address, const std::function<bool()>& ready);
  [[noreturn]] void hang();
  [[noreturn]] static void give_up(const std::string& reason);

  uint64_t clock_ns() const { return process_.epoch_ns + static_cast<uint64_t>(now_); }
  uint64_t clock_ticks() const;

  Process& process_;
  Gpu& gpu_;
  const kfd::CreateQueue ring_;
  GpuView memory_;
  Inbox inbox_;
  double now_ = 0;

 private:
  void serve();

  std::thread thread_;
};

std::unique_ptr<Queue> make_aql_queue(Process& process, Gpu& gpu, const kfd::CreateQueue& ring);
std::unique_ptr<Queue> make_sdma_queue(Process& process, Gpu& gpu, const kfd::CreateQueue& ring);

}  // namespace gpuqual::vnode
