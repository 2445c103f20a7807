// Allocation, mapping and look-up of buffers.
#include "emulator/driver/buffers.hpp"

#include <sys/mman.h>

#include <algorithm>
#include <atomic>
#include <cerrno>
#include <utility>

#include "emulator/driver/vram_alias.hpp"
#include "emulator/node/clock.hpp"

namespace gpuqual::vnode {
namespace {

bool replace_memory(const MemorySpan& span, int protection) {
  return mmap(span.host, span.end - span.begin, protection,
              MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | MAP_FIXED, -1, 0) != MAP_FAILED;
}

bool back_with_memory(const MemorySpan& span, bool is_vram) {
  // Huge pages fill much sooner, but a very large buffer may be touched only here and there.
  constexpr uint64_t kLargestHugeBuffer = 256 << 20;
  const uint64_t size = span.end - span.begin;
  if (!replace_memory(span, PROT_READ | PROT_WRITE)) return false;
  madvise(span.host, size, is_vram && size <= kLargestHugeBuffer ? MADV_HUGEPAGE : MADV_NOHUGEPAGE);
  madvise(span.host, size, MADV_DONTFORK);
  madvise(span.host, size, MADV_DONTDUMP);
  return true;
}

}  // namespace

void enforce_stuck_bit(const MemorySpan& span) {
  if (!span.stuck_bit) return;
  const StuckBit& stuck = *span.stuck_bit;
  const std::atomic_ref byte(reinterpret_cast<uint8_t&>(span.host[stuck.address - span.begin]));
  if (stuck.value != 0) {
    byte |= stuck.mask;
  } else {
    byte &= ~stuck.mask;
  }
}

std::optional<StuckBit> Buffers::find_bad_bit(FaultKind kind, const VramClaim& claim,
                                              const MemorySpan& span) const {
  const Fault* fault = config_.fault(kind, claim.gpu);
  if (!fault) return std::nullopt;
  const uint64_t offset = fault->whole("offset");
  const auto block = std::ranges::find(claim.blocks, offset / kVramBlock);
  const uint64_t address =
      span.begin + (block - claim.blocks.begin()) * kVramBlock + offset % kVramBlock;
  if (block == claim.blocks.end() || address >= span.end) return std::nullopt;
  const auto mask = static_cast<uint8_t>(1U << fault->whole("bit"));
  return StuckBit{address, mask, static_cast<uint8_t>(mask * fault->whole("value"))};
}

// A buffer is looked up when a kernel or a copy begins to use it.
void Buffers::fade(Buffer& buffer) const {
  if (!buffer.fading_bit) return;
  const double now = wall_seconds();
  const double rest = now - std::exchange(buffer.last_use, now);
  if (rest < config_.fault_key(FaultKind::kVramFadingBit, buffer.translation.owner, "seconds", 0))
    return;
  MemorySpan faded = buffer.translation.span;
  faded.stuck_bit = buffer.fading_bit;
  enforce_stuck_bit(faded);
}

int Buffers::allocate(kfd::Allocate& request) {
  using Flags = kfd::Allocate::Flags;
  const std::optional<int> gpu = config_.gpu_with_kfd_id(request.gpu_id);
  if (!gpu || request.address == 0 || request.size == 0) return EINVAL;

  Buffer buffer{.is_user_memory = (request.flags & Flags::kUserPointer) != 0};
  MemorySpan& span = buffer.translation.span;
  span = {.begin = request.address,
          .end = request.address + page_above(request.size),
          .host = reinterpret_cast<std::byte*>(buffer.is_user_memory ? request.mmap_offset
                                                                     : request.address),
          .writable = (request.flags & Flags::kWritable) != 0,
          .fine_grained = (request.flags & (Flags::kCoherent | Flags::kUncached)) != 0};
  if (request.flags & Flags::kVram) {
    buffer.vram =
        vram_.claim(*gpu, span.end - span.begin, (request.flags & Flags::kCpuVisible) == 0);
    if (!buffer.vram) return ENOMEM;
    buffer.translation.owner = *gpu;
    span.stuck_bit = find_bad_bit(FaultKind::kVramStuckBit, *buffer.vram, span);
    buffer.fading_bit = find_bad_bit(FaultKind::kVramFadingBit, *buffer.vram, span);
  }
  if (buffer.is_user_memory) {
    if (msync(span.host, span.end - span.begin, MS_ASYNC) != 0) return EFAULT;
  } else if (!back_with_memory(span, buffer.vram.has_value()) ||
             (buffer.vram && !overlay_aliased_places(node_, *buffer.vram, span))) {
    if (buffer.vram) vram_.release(*buffer.vram);
    return ENOMEM;
  }
  request.handle = request.address;
  const std::lock_guard lock(mutex_);
  buffers_.insert_or_assign(request.address, std::move(buffer));
  return 0;
}

int Buffers::free(uint64_t handle) {
  std::unique_lock lock(mutex_);
  const auto found = buffers_.find(handle);
  if (found == buffers_.end()) return EINVAL;
  if (found->second.mapped_on.any()) return EBUSY;
  const auto entry = buffers_.extract(found);
  lock.unlock();
  const Buffer& buffer = entry.mapped();
  if (!buffer.is_user_memory) replace_memory(buffer.translation.span, PROT_NONE);
  if (buffer.vram) vram_.release(*buffer.vram);
  return 0;
}

bool Buffers::can_reach(int gpu, const Buffer& buffer) const {
  return !buffer.vram || config_.share_hive(gpu, buffer.vram->gpu) ||
         !config_.fault(FaultKind::kSmallBar, buffer.vram->gpu);
}

int Buffers::map(kfd::Map& request, bool mapped) {
  const std::lock_guard lock(mutex_);
  const auto found = buffers_.find(request.handle);
  if (found == buffers_.end()) return EINVAL;
  for (; request.done < request.count; ++request.done) {
    const std::optional<int> gpu = config_.gpu_with_kfd_id(request.gpu_ids[request.done]);
    if (!gpu || (mapped && !can_reach(*gpu, found->second))) return EINVAL;
    found->second.mapped_on[*gpu] = mapped;
  }
  return 0;
}

std::optional<Translation> Buffers::translate(int gpu, uint64_t address) {
  const std::lock_guard lock(mutex_);
  const auto next = buffers_.upper_bound(address);
  if (next == buffers_.begin()) return std::nullopt;
  Buffer& buffer = std::prev(next)->second;
  if (address >= buffer.translation.span.end) return std::nullopt;
  if (buffer.mapped_on[gpu]) {
    enforce_stuck_bit(buffer.translation.span);  // the CPU may have written through the BAR
    fade(buffer);
    return buffer.translation;
  }
  if (buffer.is_user_memory) return std::nullopt;
  throw PageFault{address};
}

}  // namespace gpuqual::vnode
