// Buffers that the runtime allocates through the driver, and which GPUs have them mapped.
#pragma once

#include <bitset>
#include <map>
#include <mutex>
#include <optional>

#include "emulator/driver/kfd_abi.hpp"
#include "emulator/driver/translation.hpp"
#include "emulator/driver/vram.hpp"

namespace gpuqual::vnode {

// A buffer is anonymous memory at the address that the runtime reserved for it, so it takes no
// more addresses than on a real node, and host memory only where it is touched. Functions that
// return an int return 0 or an errno.
class Buffers {
 public:
  Buffers(const Node& node, const Vram& vram) : node_(node), vram_(vram) {}

  int allocate(kfd::Allocate& request);
  int free(uint64_t handle);
  int map(kfd::Map& request, bool mapped);

  // None if the address is ordinary memory. Throws PageFault for a buffer that the GPU lacks.
  std::optional<Translation> translate(int gpu, uint64_t address);

 private:
  struct Buffer {
    Translation translation;
    bool is_user_memory = false;
    std::optional<VramClaim> vram;
    std::bitset<kMaxGpus> mapped_on;
    std::optional<StuckBit> fading_bit;
    double last_use = 0;
  };

  std::optional<StuckBit> find_bad_bit(FaultKind kind, const VramClaim& claim,
                                       const MemorySpan& span) const;
  bool can_reach(int gpu, const Buffer& buffer) const;
  void fade(Buffer& buffer) const;

  const Node& node_;
  const NodeConfig& config_ = node_.config();
  const Vram& vram_;
  std::mutex mutex_;
  std::map<uint64_t, Buffer> buffers_;  // by address, which is also the handle
};

// Forces the span's stuck bit, if it has one, after something else than a kernel has written.
void enforce_stuck_bit(const MemorySpan& span);

}  // namespace gpuqual::vnode
