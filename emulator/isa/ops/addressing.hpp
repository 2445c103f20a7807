// Finds the host memory behind the lanes of a memory instruction.
#pragma once

#include "emulator/isa/wave.hpp"

namespace gpuqual::vnode::isa {

inline constexpr size_t kMaxAccessBytes = 16;

// The flat address of each lane. LDS and scratch addresses lie in their apertures.
class Addresses {
 public:
  // flat_* and global_*.
  static Addresses flat(const Wave& wave, const Instruction& instruction);
  static Addresses scratch(const Wave& wave, const Instruction& instruction);
  // buffer_*, which must be to scratch.
  static Addresses buffer(const Wave& wave, const Instruction& instruction);
  static Addresses lds(const Wave& wave, const Instruction& instruction, uint32_t offset);
  static Addresses lds(const Wave& wave, const Instruction& instruction) {
    return lds(wave, instruction, instruction.offset);
  }

  uint64_t operator[](size_t lane) const {
    return base_ + join_words(low_[lane], high_ == nullptr ? 0 : (*high_)[lane]);
  }

 private:
  friend class Access;
  Addresses(const Wave& wave, const Operand& vector, uint32_t addend, uint64_t base,
            const Row* high = nullptr);

  Row low_;
  const Row* high_;
  uint64_t base_;
};

enum class Segment : uint8_t { kGlobal, kLds, kScratch };
Segment segment_of(const Wave& wave, uint64_t address);

// An LDS or scratch location of one lane. Null if it is out of range.
std::byte* on_chip_location(Wave& wave, size_t lane, uint64_t address, size_t size);

// Counts bytes and latency, and notes what may be a wait for someone else.
void account_read(Wave& wave, MemoryPlace place, uint64_t bytes);
void account_write(Wave& wave, MemoryPlace place, uint64_t bytes);

// One load or store of the active lanes, of which there must be some. As a rule they all lie in
// one piece of host memory. If they do not, they pass through a buffer, lane by lane.
class Access {
 public:
  Access(Wave& wave, const Addresses& addresses, size_t size, bool write);
  Access(const Access&) = delete;

  // To be called when a store's data is in place.
  void finish_store();

  // Calls `move(lane, host address)` for the active lanes.
  template <size_t kSize, class Move>
  void for_each_lane(Move move) const {
    // Copies, which no store of `move` can change.
    std::byte* const first = first_;
    const Row& offsets = *offsets_;
    const size_t lowest = lowest_;
    if (contiguous_) {
      VNODE_EACH_LANE move(lane, first + lane * kSize);
    } else if (wave_.exec() == kAllLanes) {
      VNODE_EACH_LANE move(lane, first + (offsets[lane] - lowest));
    } else {
      for (const size_t lane : LanesOf(wave_.exec())) move(lane, first + (offsets[lane] - lowest));
    }
  }

 private:
  std::byte* buffered(size_t lane) { return &buffer_[lane * kMaxAccessBytes]; }
  bool locate_together(bool write);
  bool locate_global(uint64_t address, uint64_t extent, bool write);
  void load_lane(size_t lane);
  void store_lane(size_t lane);

  Wave& wave_;
  const Addresses& addresses_;
  size_t size_;
  std::byte* first_ = nullptr;
  const Row* offsets_;
  uint32_t lowest_ = 0;
  bool contiguous_ = false;  // all lanes are active, and each follows the one before
  Row own_offsets_;
  std::array<std::byte, kLanes * kMaxAccessBytes> buffer_;
};

}  // namespace gpuqual::vnode::isa
