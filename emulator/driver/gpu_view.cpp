// Address translation: buffers first, then shared virtual memory.
#include "emulator/driver/gpu_view.hpp"

#include <numeric>

#include "emulator/driver/threads.hpp"

namespace gpuqual::vnode {

Translation GpuView::locate(uint64_t address, bool write) {
  const InsideDriver inside;  // the interpreter's threads come here too
  const std::lock_guard lock(mutex_);
  std::optional<Translation> found = process_.buffers.translate(gpu_, address);
  if (!found) {
    const bool retries = process_.xnack || process_.config.fault(FaultKind::kXnackStuckOn, gpu_);
    found = process_.svm.translate(gpu_, address, retries, visit_);
  }
  auto& [span, owner] = *found;
  if (write && !span.writable) throw PageFault{address, true};

  if (owner == kHost && process_.config.sku().shares_host_memory) owner = gpu_;
  span.place = owner == gpu_    ? MemoryPlace::kLocal
               : owner == kHost ? MemoryPlace::kHost
                                : MemoryPlace::kPeer;
  span.over_pcie = owner == kHost ? !process_.config.sku().xgmi_to_host
                                  : !process_.config.share_hive(gpu_, owner);
  if (span.place == MemoryPlace::kPeer) {
    peers_[owner] = true;
    span.load_noise = process_.gpus.at(owner).noise_towards(gpu_);
    span.store_noise = process_.gpus.at(gpu_).noise_towards(owner);
  } else if (span.place == MemoryPlace::kHost) {
    span.load_noise = span.store_noise = process_.gpus.at(gpu_).host_link_noise();
  }
  return *found;
}

GpuView::Usage GpuView::end_packet() {
  const std::lock_guard lock(mutex_);
  process_.svm.leave(visit_);
  const Usage usage{peers_, std::reduce(visit_.migration_ns.begin(), visit_.migration_ns.end())};
  peers_.reset();
  visit_ = {};
  return usage;
}

}  // namespace gpuqual::vnode
