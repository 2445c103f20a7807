// The link between a GPU and the host.

#include <algorithm>

#include "core/base/lists.hpp"
#include "core/judge/link_limits.hpp"
#include "core/node/numa.hpp"
#include "core/node/pcie.hpp"
#include "fixtures/check/check.hpp"
#include "fixtures/compare/large_buffer.hpp"
#include "fixtures/hip/device.hpp"
#include "fixtures/workloads/timed_kernel.hpp"
#include "suites/links/flows.hpp"

namespace gpuqual {
namespace {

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
  size_t words_;
  uint64_t upward_seed_;
  uint64_t downward_seed_;
  Buffer<uint64_t> host_source_{words_, Memory::kPinned};
  Buffer<uint64_t> host_target_{words_, Memory::kPinned};
  Buffer<uint64_t> device_source_{words_};
  Buffer<uint64_t> device_target_{words_};
  FlowTimer timer_;
};

// The partitions of a device take turns on its one link, so they share its budget too.
size_t transfer_words(const Check& check) {
  const size_t partitions = std::ranges::count_if(
      check.node().gpus, [&](const Gpu& other) { return share_links(other, check.gpu()); });
  return check.by_budget(512 * kMiB / partitions, kMiB) / sizeof(uint64_t);
}

std::optional<Limit> transfer_limit(Gpu gpu, const Profile& profile, Ways ways,
                                    const std::optional<std::string>& obstacle) {
  gpu.pcie_gbs = pcie_path_gbs(gpu);
  std::optional<Limit> limit =
      is_in_guest(gpu) ? guest_host_link_limit(gpu, profile) : host_link_limit(gpu, profile, ways);
  if (limit && obstacle) {
    limit->fail_below = 0;
    limit->source += "; the memory may be far from the GPU, since " + *obstacle;
  }
  return limit;
}

// Returns when the GPUs before this one have ended their runs of the check. GPUs share PCIe
// switches and the host's memory, so they cannot be timed side by side. For Scope::kTogether.
void wait_for_turn(Check& check) {
  for (const Gpu& gpu : check.node().gpus) {
    check.rendezvous();
    if (gpu.index == check.gpu().index) return;
  }
}

HostTransfer::HostTransfer(Check& check)
    : check_(check),
      near_(check.gpu().numa_node),
      words_(transfer_words(check)),
      upward_seed_(check.next_seed()),
      downward_seed_(check.next_seed()) {
  if (near_.obstacle()) check.note("NUMA placement", *near_.obstacle());
  // By the GPU, so that the CPU's caches play no part in the figure.
  HIP_CHECK(kernels::fill_pattern(host_source_.data(), words_, kernels::Pattern{upward_seed_}));
  HIP_CHECK(kernels::fill_pattern(device_source_.data(), words_, kernels::Pattern{downward_seed_}));
  HIP_CHECK(hipDeviceSynchronize());
}

void HostTransfer::measure(const std::string& name, const std::vector<Direction>& directions) {
  // The warm-up lets a link that saves power return to full speed.
  const auto plan = check_.by_budget<TimingPlan>({50ms, 12, 4}, {0s, 1, 1});
  auto flows =
      list_of<Flow>(directions, [&](const Direction direction) { return flow(direction); });
  const auto poison_all = [&] {
    for (const Direction direction : directions) poison(direction);
  };

  Timing timing{};

  const bool right = check_.verify(
      name,
      [&] {
        timing = timer_.time(flows, plan, poison_all).begin()->second;
        timing.clock_mhz = check_.engine_clock_mhz();
        Comparison all;
        for (const Direction direction : directions) all.merge(compare(direction));
        return all;
      },
      kind::kBadCopy);
  if (!right) return;
  const Ways ways = directions.size() > 1 ? Ways::kBoth : Ways::kOne;
  const auto limit = transfer_limit(check_.gpu(), check_.profile(), ways, near_.obstacle());
  if (!limit) check_.not_judged("limit", "the GPU has no link to the host of a known rate");
  // Slots and their distance from memory differ between healthy siblings.
  measure_rate(check_, name, 1e-9 * flows.size() * host_source_.bytes(), "GB/s", timing, limit,
               {.steadiness = Steadiness::kByPlace});
}

Flow HostTransfer::flow(Direction direction) const {
  return {hip_device(check_.gpu()), [this, direction](hipStream_t stream) {
            const size_t bytes = host_source_.bytes();
            return direction == Direction::kToDevice
                       ? hipMemcpyAsync(device_target_.data(), host_source_.data(), bytes,
                                        hipMemcpyHostToDevice, stream)
                       : hipMemcpyAsync(host_target_.data(), device_source_.data(), bytes,
                                        hipMemcpyDeviceToHost, stream);
          }};
}

void HostTransfer::poison(Direction direction) {
  (direction == Direction::kToDevice ? device_target_ : host_target_).poison();
}

Comparison HostTransfer::compare(Direction direction) const {
  return direction == Direction::kToDevice
             ? compare_pattern(device_target_, {upward_seed_})
             : compare_pattern_on_cpu({host_target_.data(), words_}, {downward_seed_});
}

}  // namespace

GPUQUAL_CHECK(Transfer, Host,
              .purpose = "Bandwidth to and from pinned memory on the GPU's own NUMA node",
              .level = Level::kStandard, .finding = kind::kSlowLink, .scope = Scope::kTogether,
              .measures = {"host to device", "device to host", "both ways"},
              .units = {{"*", "GB/s"}}, .seconds = 4) {
  using Direction = HostTransfer::Direction;
  wait_for_turn(check);
  check.step("allocate and fill the buffers");
  HostTransfer transfer(check);
  transfer.measure("host to device", {Direction::kToDevice});
  transfer.measure("device to host", {Direction::kToHost});
  transfer.measure("both ways", {Direction::kToDevice, Direction::kToHost});
}

}  // namespace gpuqual
