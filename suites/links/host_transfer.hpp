// Timed and verified copies between pinned host memory and the GPU under test.
#pragma once

#include "core/node/numa.hpp"
#include "fixtures/check/check.hpp"
#include "suites/links/flows.hpp"

namespace gpuqual {

// Returns when the GPUs before this one have ended their runs of the check. GPUs share PCIe
// switches and the host's memory, so they cannot be timed side by side. For Scope::kTogether.
void wait_for_turn(Check& check);

class HostTransfer {
 public:
  enum class Direction { kToDevice, kToHost };

  explicit HostTransfer(Check& check);

  // Copies in all these directions at once, and judges the sum of their rates.
  void measure(const std::string& name, const std::vector<Direction>& directions);

 private:
  Flow flow(Direction direction) const;
  void poison(Direction direction);
  Comparison compare(Direction direction) const;

  Check& check_;
  OnNumaNode near_;  // before the buffers, which it places
  std::optional<Limit> limit_;
  size_t words_;
  uint64_t upward_seed_;
  uint64_t downward_seed_;
  Buffer<uint64_t> host_source_{words_, Memory::kPinned};
  Buffer<uint64_t> host_target_{words_, Memory::kPinned};
  Buffer<uint64_t> device_source_{words_};
  Buffer<uint64_t> device_target_{words_};
  FlowTimer timer_;
};

}  // namespace gpuqual
