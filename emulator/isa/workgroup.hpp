// A work-group: its waves, which take turns on one host thread, and its LDS.
#pragma once

#include <memory>
#include <vector>

#include "emulator/isa/kernel.hpp"
#include "emulator/isa/wave.hpp"

namespace gpuqual::vnode::isa {

class Workgroup {
 public:
  // In the order of how much there is to do.
  enum class Progress : uint8_t { kEnded, kPolling, kSleeping, kWorking };

  // Registers and LDS are costly to make, so work-groups are used again.
  static std::unique_ptr<Workgroup> obtain();
  static void recycle(std::unique_ptr<Workgroup> group);

  // `turn` counts the earlier work-groups of the dispatch on this CU.
  void launch(ThreadContext& context, const Kernel& kernel, uint64_t index, const ComputeUnit& cu,
              uint64_t turn);

  // Gives each wave a time slice.
  Progress run_round();

  const ComputeUnit& cu() const { return *waves_[0]->cu; }
  std::span<const std::unique_ptr<Wave>> waves() const { return {waves_.data(), wave_count_}; }

 private:
  void number_work_items(const Extent& size, bool packed);
  void release_barrier();

  std::vector<std::unique_ptr<Wave>> waves_;
  size_t wave_count_ = 0;
  std::vector<std::byte> lds_;

  // The first VGPRs of each wave, kept while the shape stays the same.
  std::vector<std::array<Row, 3>> item_ids_;
  Extent numbered_size_{};
  bool numbered_packed_ = false;
};

}  // namespace gpuqual::vnode::isa
