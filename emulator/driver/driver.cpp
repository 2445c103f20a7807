// The ioctls of /dev/kfd.
#include "emulator/driver/driver.hpp"

#include <fmt/format.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <bit>
#include <cerrno>
#include <system_error>

#include "emulator/node/clock.hpp"

namespace gpuqual::vnode {
namespace {

template <class Arguments>
Arguments& as(void* argument) {
  return *static_cast<Arguments*>(argument);
}

uint64_t host_ticks() { return static_cast<uint64_t>(wall_seconds() * 1e9) / kNanosecondsPerTick; }

// The two clocks agree exactly, so the runtime turns modelled timestamps into nanoseconds exactly.
kfd::ClockCounters read_clocks() {
  const uint64_t ticks = host_ticks();
  return {ticks, ticks * kNanosecondsPerTick, ticks * kNanosecondsPerTick, 1'000'000'000};
}

}  // namespace

Driver::Driver(const Node& node, int slot)
    : process_(node, slot), sysfs_(node.process_directory(getpid())) {
  sysfs_.put("pasid", pasid_of(slot));
  sysfs_ / "queues";
  for (const int gpu : node.config().kfd_order()) {
    sysfs_.put_attributes(Attribute::kProcess, node.config(), gpu, slot);
    sysfs_.put(fmt::format("sdma_{}", NodeConfig::kfd_id(gpu)), 0);
  }
}

Gpu& Driver::gpu_with_id(uint32_t id) {
  const std::optional<int> gpu = process_.config.gpu_with_kfd_id(id);
  if (!gpu) throw std::system_error(EINVAL, std::generic_category());
  if (process_.config.is_off_bus(*gpu)) throw std::system_error(ENODEV, std::generic_category());
  return process_.gpus.at(*gpu);
}

int Driver::ioctl(kfd::Request request, void* argument) {
  using enum kfd::Request;
  switch (request) {
    case kGetVersion:
      // With less, the hipMallocManaged of ROCm 7.2 cannot reserve its addresses.
      as<kfd::Version>(argument) = {1, 15};
      return 0;
    case kGetApertures:
      return get_apertures(as<kfd::GetApertures>(argument));
    case kAcquireVm:
      gpu_with_id(as<kfd::AcquireVm>(argument).gpu_id).bind();
      return 0;
    case kGetClockCounters:
      as<kfd::ClockCounters>(argument) = read_clocks();
      return 0;
    case kGetTileConfig:
      as<kfd::TileConfig>(argument).tile_count = as<kfd::TileConfig>(argument).macro_tile_count = 0;
      return 0;
    case kSetXnackMode:
      return set_xnack_mode(as<int32_t>(argument));

    case kAllocate: {
      auto& buffer = as<kfd::Allocate>(argument);
      const std::optional<int> gpu = process_.config.gpu_with_kfd_id(buffer.gpu_id);
      const bool is_vram = (buffer.flags & kfd::Allocate::kVram) != 0;
      if (is_vram && gpu && process_.config.is_off_bus(*gpu)) return ENODEV;
      return process_.buffers.allocate(buffer);
    }
    case kFree:
      return process_.buffers.free(as<uint64_t>(argument));
    case kMap:
      return process_.buffers.map(as<kfd::Map>(argument), true);
    case kUnmap: {
      const int error = process_.buffers.map(as<kfd::Map>(argument), false);
      forget_translations();
      return error;
    }
    case kAvailableMemory: {
      auto& memory = as<kfd::AvailableMemory>(argument);
      memory.bytes = process_.vram.available(gpu_with_id(memory.gpu_id).index());
      return 0;
    }
    case kSvm:
      return shared_memory(as<kfd::Svm>(argument));

    case kCreateEvent:
      return process_.events.create(as<kfd::CreateEvent>(argument));
    case kDestroyEvent:
      return process_.events.destroy(as<uint32_t>(argument));
    case kSetEvent:
      return process_.events.set(as<uint32_t>(argument));
    case kResetEvent:
      return process_.events.reset(as<uint32_t>(argument));
    case kWaitEvents: {
      // A thread about to sleep has likely just rung a doorbell.
      if (process_.timeline.collect()) last_activity_ = wall_seconds();
      const auto thread = static_cast<pid_t>(syscall(SYS_gettid));
      process_.node.replace_event_waiter(process_.slot, 0, thread);
      const int error = process_.events.wait(as<kfd::WaitEvents>(argument));
      process_.node.replace_event_waiter(process_.slot, thread, 0);
      return error;
    }

    case kCreateQueue:
      return create_queue(as<kfd::CreateQueue>(argument));
    case kDestroyQueue:
      return destroy_queue(as<uint32_t>(argument));
    case kSetCuMask:
      return set_cu_mask(as<kfd::SetCuMask>(argument));

    // Caches, priorities, scratch memory and trap handlers have no counterpart here.
    case kSetMemoryPolicy:
    case kUpdateQueue:
    case kAllocateGws:
    case kSetScratchBacking:
    case kSetTrapHandler:
      return 0;
  }
  return EINVAL;
}

int Driver::get_apertures(kfd::GetApertures& request) const {
  constexpr uint64_t kLdsBase = uint64_t{1} << 48;
  constexpr uint64_t kScratchBase = uint64_t{2} << 48;
  const std::vector<int> gpus = process_.config.kfd_order();
  for (size_t index = 0; index < std::min<size_t>(request.count, gpus.size()); ++index) {
    request.apertures[index] = {.lds_base = kLdsBase,
                                .lds_limit = kLdsBase + UINT32_MAX,
                                .scratch_base = kScratchBase,
                                .scratch_limit = kScratchBase + UINT32_MAX,
                                .gpuvm_base = 0x10000,
                                .gpuvm_limit = (uint64_t{1} << 47) - 1,
                                .gpu_id = NodeConfig::kfd_id(gpus[index])};
  }
  request.count = gpus.size();
  return 0;
}

int Driver::set_xnack_mode(int32_t& mode) {
  if (mode >= 0) {
    const std::lock_guard lock(queues_mutex_);
    if (!queues_.empty()) return EBUSY;
    if (mode > 0 && !process_.config.xnack_allowed()) return EPERM;
    process_.xnack = mode > 0;
  }
  mode = process_.xnack;
  return 0;
}

int Driver::shared_memory(kfd::Svm& request) {
  SvmVisit visit;
  const int error = process_.svm.ioctl(request, process_.xnack, visit);
  process_.svm.leave(visit);
  process_.timeline.spend(visit.migration_ns);
  if (request.operation == kfd::Svm::kSet) forget_translations();
  return error;
}

int Driver::create_queue(kfd::CreateQueue& request) {
  Gpu& gpu = gpu_with_id(request.gpu_id);
  if (request.type == kfd::QueueType::kPm4 || !std::has_single_bit(request.ring_bytes))
    return EINVAL;
  if (const int error = gpu.admit_queue(request.type)) return error;

  const std::lock_guard lock(queues_mutex_);
  // The runtime has read the clocks by now, and distrusts timestamps from before that.
  if (process_.epoch_ns == 0) process_.epoch_ns = (host_ticks() + 1) * kNanosecondsPerTick;
  request.queue_id = 0;
  while (queues_.contains(request.queue_id)) ++request.queue_id;
  // For a GPU's first queue, the thunk of ROCm 5 takes all the low 32 bits as the place in the
  // page.
  request.doorbell_offset = (uint64_t{request.gpu_id} << 32) + 8 * request.queue_id;

  const bool compute = request.type == kfd::QueueType::kAql;
  std::unique_ptr<Queue> queue =
      (compute ? make_aql_queue : make_sdma_queue)(process_, gpu, request);
  const Folder listing = sysfs_ / "queues" / request.queue_id;
  listing.put("gpuid", request.gpu_id);
  listing.put("size", request.ring_bytes);
  listing.put("type", compute ? 0 : static_cast<unsigned>(request.type));
  queue->start();
  queues_.emplace(request.queue_id, std::move(queue));
  last_activity_ = wall_seconds();
  return 0;
}

int Driver::destroy_queue(uint32_t id) {
  std::unique_lock lock(queues_mutex_);
  const auto entry = queues_.extract(id);
  if (!entry) return EINVAL;
  (sysfs_ / "queues" / id).remove();
  lock.unlock();
  entry.mapped()->stop();
  return 0;
}

int Driver::set_cu_mask(const kfd::SetCuMask& request) {
  const std::lock_guard lock(queues_mutex_);
  const auto found = queues_.find(request.queue_id);
  if (found == queues_.end() || request.bits == 0 || request.bits % 32 != 0) return EINVAL;
  found->second->set_cu_mask({request.mask, request.mask + request.bits / 32});
  return 0;
}

void Driver::forget_translations() {
  const std::lock_guard lock(queues_mutex_);
  for (const auto& [id, queue] : queues_) queue->forget_translations();
}

void Driver::unmapped(uint64_t address, uint64_t size) {
  if (process_.svm.forget(page_below(address), page_above(address + size))) forget_translations();
}

void Driver::halt_queues(int gpu) {
  const std::lock_guard lock(queues_mutex_);
  for (const auto& [id, queue] : queues_) {
    if (queue->gpu_index() == gpu) queue->halt();
  }
}

void Driver::watch() {
  for (;;) {
    process_.node.heartbeat(process_.slot);
    if (process_.timeline.collect()) last_activity_ = wall_seconds();
    for (Gpu& gpu : process_.gpus) {
      if (gpu.poll()) halt_queues(gpu.index());
    }
    std::this_thread::sleep_for(polling_interval(wall_seconds() - last_activity_));
  }
}

}  // namespace gpuqual::vnode
