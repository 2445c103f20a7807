// One thread's access to an address space, with the spans that it used lately.
#pragma once

#include <array>

#include "emulator/isa/dispatch.hpp"

namespace gpuqual::vnode::isa {

class TranslationCache {
 public:
  explicit TranslationCache(AddressSpace& space) : space_(space), generation_(space.generation()) {}

  // Throws PageFault. The reference is good until the next call.
  const MemorySpan& span(uint64_t address, bool write) {
    for (const MemorySpan& known : large_) {
      if (serves(known, address, write)) return known;
    }
    return small_or_new_span(address, write);
  }

  // These may cross spans.
  void read(uint64_t address, void* to, size_t size);
  void write(uint64_t address, const void* from, size_t size);

  // Forgets everything if the address space has asked for that.
  void refresh();

 private:
  static bool serves(const MemorySpan& span, uint64_t address, bool write) {
    return address - span.begin < span.end - span.begin && (span.writable || !write);
  }
  const MemorySpan& small_or_new_span(uint64_t address, bool write);

  AddressSpace& space_;
  uint64_t generation_;
  std::array<MemorySpan, 8> large_;
  size_t next_large_ = 0;
  std::array<MemorySpan, 127> small_;  // by page; a prime, as arrays lie powers of two apart
};

inline std::byte* host_address(const MemorySpan& span, uint64_t address) {
  return span.host + (address - span.begin);
}

inline bool has_stuck_bit(const MemorySpan& span, uint64_t address, uint64_t size) {
  return span.stuck_bit && span.stuck_bit->address - address < size;
}

// To be called after a store to these addresses.
void enforce_stuck_bit(const MemorySpan& span, uint64_t address, uint64_t size);

}  // namespace gpuqual::vnode::isa
