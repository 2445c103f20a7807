// Maps one file at both places of a vram-alias fault.
#include "emulator/driver/vram_alias.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <cstring>

namespace gpuqual::vnode {
namespace {

bool overlay_place(int storage, uint64_t place, uint64_t size, const VramClaim& claim,
                   const MemorySpan& buffer) {
  for (size_t index = 0; index < claim.blocks.size(); ++index) {
    const uint64_t block = claim.blocks[index] * kVramBlock;
    const uint64_t in_use = std::min(kVramBlock, buffer.end - buffer.begin - index * kVramBlock);
    const uint64_t begin = std::max(place, block);
    const uint64_t end = std::min(place + size, block + in_use);
    if (begin >= end) continue;
    std::byte* const at = buffer.host + index * kVramBlock + (begin - block);
    if (mmap(at, end - begin, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_FIXED, storage,
             static_cast<off_t>(begin - place)) == MAP_FAILED) {
      return false;
    }
    std::memset(at, 0, end - begin);  // the driver hands out cleared memory
  }
  return true;
}

}  // namespace

bool overlay_aliased_places(const Node& node, const VramClaim& claim, const MemorySpan& buffer) {
  const Fault* fault = node.config().fault(FaultKind::kVramAlias, claim.gpu);
  if (!fault) return true;
  const uint64_t size = fault->whole("size");
  const uint64_t place = fault->whole("offset");
  const uint64_t twin = place ^ uint64_t { 1 } << fault->whole("bit");
  const std::string file = fmt::format("{}/aliased-vram-{}", node.directory(), claim.gpu);
  const int storage = open(file.c_str(), O_RDWR | O_CREAT | O_CLOEXEC, 0600);
  const bool laid = posix_fallocate(storage, 0, static_cast<off_t>(size)) == 0 &&
                    overlay_place(storage, place, size, claim, buffer) &&
                    overlay_place(storage, twin, size, claim, buffer);
  close(storage);
  return laid;
}

}  // namespace gpuqual::vnode
