// The timestamps that profilers show for the kernels of one queue.
#include <elf.h>
#include <hsa/hsa_ext_amd.h>

#include <atomic>
#include <bit>
#include <thread>
#include <vector>

#include "core/base/clock.hpp"
#include "core/model/result.hpp"
#include "fixtures/check/check.hpp"
#include "fixtures/hip/amd/hsa_agent.hpp"
#include "gpuqual/buffer.hpp"
#include "kernels/amd/one_mode/code.hpp"
#include "suites/runtime/amd/timestamps.hpp"

namespace gpuqual {
namespace {

// Destroys an object that HSA has filled in.
template <class Handle, hsa_status_t (*Destroy)(Handle)>
struct HsaOwner {
  HsaOwner() = default;
  HsaOwner(const HsaOwner&) = delete;
  HsaOwner& operator=(const HsaOwner&) = delete;
  ~HsaOwner() {
    if (std::bit_cast<uint64_t>(object) != 0) Destroy(object);
  }

  Handle object{};
};
using HsaSignal = HsaOwner<hsa_signal_t, hsa_signal_destroy>;

class RelayCode {
 public:
  RelayCode(hsa_agent_t agent, const void* image) {
    // The linker writes the section headers last.
    const auto& elf = *static_cast<const Elf64_Ehdr*>(image);
    const size_t bytes = elf.e_shoff + size_t{elf.e_shnum} * elf.e_shentsize;
    HSA_CHECK(hsa_code_object_reader_create_from_memory(image, bytes, &reader_.object));
    HSA_CHECK(hsa_executable_create_alt(HSA_PROFILE_FULL, HSA_DEFAULT_FLOAT_ROUNDING_MODE_DEFAULT,
                                        nullptr, &executable_.object));
    HSA_CHECK(hsa_executable_load_agent_code_object(executable_.object, agent, reader_.object,
                                                    nullptr, nullptr));
    HSA_CHECK(hsa_executable_freeze(executable_.object, nullptr));
    hsa_executable_symbol_t symbol{};
    HSA_CHECK(hsa_executable_get_symbol_by_name(executable_.object, "relay.kd", &agent, &symbol));
    HSA_CHECK(
        hsa_executable_symbol_get_info(symbol, HSA_EXECUTABLE_SYMBOL_INFO_KERNEL_OBJECT, &kernel_));
  }

  uint64_t kernel() const { return kernel_; }

 private:
  HsaOwner<hsa_code_object_reader_t, hsa_code_object_reader_destroy> reader_;
  HsaOwner<hsa_executable_t, hsa_executable_destroy> executable_;
  uint64_t kernel_ = 0;
};

// One thread, behind a barrier, with the fences that HIP puts between the kernels of a stream.
void write_relay_packet(hsa_kernel_dispatch_packet_t& packet, uint64_t kernel, void* arguments,
                        hsa_signal_t done, hsa_fence_scope_t scope) {
  packet = {.header = HSA_PACKET_TYPE_INVALID,
            .setup = 1 << HSA_KERNEL_DISPATCH_PACKET_SETUP_DIMENSIONS,
            .kernel_object = kernel,
            .kernarg_address = arguments,
            .completion_signal = done};
  packet.workgroup_size_x = packet.workgroup_size_y = packet.workgroup_size_z = 1;
  packet.grid_size_x = packet.grid_size_y = packet.grid_size_z = 1;
  std::atomic_ref(packet.header) = HSA_PACKET_TYPE_KERNEL_DISPATCH |
                                   1 << HSA_PACKET_HEADER_BARRIER |
                                   scope << HSA_PACKET_HEADER_SCACQUIRE_FENCE_SCOPE |
                                   scope << HSA_PACKET_HEADER_SCRELEASE_FENCE_SCOPE;
}

// The runtime refits its translation of ticks as it goes, which can move one timestamp past
// another. Two passes that agree were made with one fit.
std::vector<DispatchInterval> settled_intervals(hsa_agent_t agent,
                                                const std::vector<HsaSignal>& signals) {
  constexpr int kMostPasses = 8;
  uint64_t hertz = 0;
  HSA_CHECK(hsa_system_get_info(HSA_SYSTEM_INFO_TIMESTAMP_FREQUENCY, &hertz));
  const auto nanoseconds = [&](uint64_t ticks) {
    constexpr uint64_t kBillion = 1'000'000'000;
    return static_cast<int64_t>(ticks / hertz * kBillion + ticks % hertz * kBillion / hertz);
  };
  std::vector<DispatchInterval> before;
  for (int pass = 0; pass < kMostPasses; ++pass) {
    std::vector<DispatchInterval> intervals;
    for (const HsaSignal& signal : signals) {
      hsa_amd_profiling_dispatch_time_t time{};
      HSA_CHECK(hsa_amd_profiling_get_dispatch_time(agent, signal.object, &time));
      intervals.push_back({nanoseconds(time.start), nanoseconds(time.end)});
    }
    if (intervals == before) break;
    // Only a timestamp from the future keeps the runtime refitting, and that is then found.
    before = std::move(intervals);
  }
  return before;
}

// HIP must have the GPU selected. `count` is a power of two.
std::vector<ProfiledDispatch> run_relay(const Gpu& gpu, Xnack mode, uint32_t count) {
  const HsaAgent agent(gpu);
  const RelayCode code(agent.handle(), kernels::one_mode_code(
                                           gpu.gfx + (mode == Xnack::kOn ? ":xnack+" : ":xnack-")));
  const Buffer<uint64_t> baton(std::vector<uint64_t>{0});
  const Buffer<kernels::RelayArguments> arguments(count, Memory::kPinned);
  Buffer<kernels::RelayLeg> legs(count);
  legs.poison();
  HIP_CHECK(hipDeviceSynchronize());

  std::vector<HsaSignal> signals(count);
  HsaOwner<hsa_queue_t*, hsa_queue_destroy> owner;
  HSA_CHECK(hsa_queue_create(agent.handle(), 2 * count, HSA_QUEUE_TYPE_SINGLE, nullptr, nullptr, 0,
                             0, &owner.object));
  hsa_queue_t* const queue = owner.object;
  HSA_CHECK(hsa_amd_profiling_set_profiler_enabled(queue, 1));
  auto* const packets = static_cast<hsa_kernel_dispatch_packet_t*>(queue->base_address);
  const uint64_t first = hsa_queue_load_write_index_relaxed(queue);
  for (uint32_t i = 0; i < count; ++i) {
    // Without an interrupt, of which a process has too few.
    HSA_CHECK(
        hsa_amd_signal_create(1, 0, nullptr, HSA_AMD_SIGNAL_AMD_GPU_ONLY, &signals[i].object));
    arguments.data()[i] = {legs.data() + i, baton.data()};
    const bool meets_host = i == 0 || i == count - 1;
    write_relay_packet(packets[(first + i) % queue->size], code.kernel(), arguments.data() + i,
                       signals[i].object,
                       meets_host ? HSA_FENCE_SCOPE_SYSTEM : HSA_FENCE_SCOPE_AGENT);
  }
  hsa_queue_store_write_index_screlease(queue, first + count);
  hsa_signal_store_screlease(queue->doorbell_signal, static_cast<int64_t>(first + count - 1));
  for (const HsaSignal& signal : signals) {
    while (hsa_signal_load_scacquire(signal.object) > 0) std::this_thread::sleep_for(1ms);
  }

  const std::vector<DispatchInterval> intervals = settled_intervals(agent.handle(), signals);
  std::vector<ProfiledDispatch> dispatches;
  for (const kernels::RelayLeg& leg : legs.download()) {
    dispatches.push_back({intervals[dispatches.size()], leg});
  }
  return dispatches;
}

}  // namespace

GPUQUAL_CHECK(Timestamps, OneQueue,
              .purpose = "Kernels of one queue run in order, and their timestamps say so",
              .level = Level::kStandard, .finding = kind::kMisorderedKernels,
              .measures = {"overlaps", "worst overlap", "ties", "negative durations"}) {
  const TextMap& versions = check.gpu().firmware;
  const std::string firmware = versions.contains("mec") ? versions.at("mec") : "unknown";
  check.note("command processor firmware", firmware);

  const uint32_t count = check.by_budget(4096, 512);
  check.step("dispatch through an HSA queue");
  const TimestampTally tally = tally_timestamps(run_relay(check.gpu(), *check.xnack(), count));
  check.measure("overlaps", tally.overlaps, "dispatches");
  check.measure("worst overlap", static_cast<double>(tally.worst_overlap_ns), "ns");
  check.measure("ties", tally.ties, "dispatches");
  check.measure("negative durations", tally.negative_durations, "dispatches");

  const std::string evidence = fmt::format("{} overlap by the kernels' own clock; firmware {}",
                                           tally.kernel_clock_overlaps, firmware);
  if (!check.expect(tally.misordered == 0,
                    fmt::format("{} of {} dispatches missed the write of the one before; {}",
                                tally.misordered, count, evidence))) {
    return;
  }

  check.warn_unless(
      tally.overlaps + tally.ties + tally.negative_durations + tally.kernel_clock_overlaps == 0,
      fmt::format(
          "{} dispatches ran in order, but by their timestamps {} overlap (by up to {} ns), "
          "{} tie and {} end before they start; {}",
          count, tally.overlaps, tally.worst_overlap_ns, tally.ties, tally.negative_durations,
          evidence),
      kind::kTimestampOverlap);
}

}  // namespace gpuqual
