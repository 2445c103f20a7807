// One GPU as one process sees it: its load, its exceptions, and the faults that lie in wait there.
#pragma once

#include <atomic>

#include "emulator/driver/events.hpp"
#include "emulator/isa/dispatch.hpp"
#include "emulator/node/node.hpp"

namespace gpuqual::vnode {

class Gpu {
 public:
  Gpu(const Node& node, int slot, int index, Events& events);

  int index() const { return index_; }
  const GpuShape& shape() const { return shape_; }

  // Keeps the GPU awake until the process ends.
  void bind();
  // Returns 0, or an errno if the GPU is dead or has no room for another queue.
  int admit_queue(kfd::QueueType type);
  void dismiss_queue(kfd::QueueType type) const;

  // Counts a kernel as running while it lives.
  class Load {
   public:
    explicit Load(Gpu& gpu);
    ~Load();
    Load(const Load&) = delete;
    Load& operator=(const Load&) = delete;

    // From now on its waves execute nothing.
    void stall();

    double engine_mhz() const { return engine_mhz_; }
    const SiliconFaults& faults() const { return faults_; }

   private:
    Gpu& gpu_;
    SiliconFaults faults_;
    double engine_mhz_;
    int stalled_ = 0;
  };

  // Gives faults their occasion. False if the dispatch, or the copy, will never end.
  bool survives_dispatch();
  bool survives_copy(bool xnack);
  void note_pcie_transfer() const;
  bool drops_copy() const { return node_.strike(FaultKind::kDroppedCopy, index_) != nullptr; }
  bool replays_dispatch() const;
  // What befalls data on its way from this GPU to another; null if nothing does.
  LinkNoise* noise_towards(int peer);
  // And between this GPU and the host, either way.
  LinkNoise* host_link_noise() { return host_link_noise_ ? &*host_link_noise_ : nullptr; }

  void report_page_fault(const PageFault& fault, bool from_shader);

  // Follows what other processes do to the GPU. True if this one's queues must stop: it has been
  // reset under them, or has left the bus.
  bool poll();

 private:
  void raise_memory_exception(kfd::MemoryException exception, const std::string& description);
  // Returns for how long the GPU had had none.
  double note_work(Power& power);
  void follow_clock_and_heat(const Power& power);

  const Node& node_;
  int slot_;
  int index_;
  Events& events_;
  GpuShape shape_;
  SiliconFaults silicon_faults_;
  bool needs_polling_;
  std::atomic<bool> clock_unstable_ = false;
  std::atomic<bool> hot_ = false;
  std::optional<LinkNoise> link_noise_;
  std::optional<LinkNoise> host_link_noise_;
  // These three are guarded by the node's lock.
  std::optional<unsigned> resets_seen_;  // none until the process has a queue here
  unsigned errors_seen_ = 0;
  bool copy_engine_asleep_ = false;
};

// The address space id by which the kernel log and sysfs know a process.
constexpr unsigned pasid_of(int slot) { return 32769 + slot; }

}  // namespace gpuqual::vnode
