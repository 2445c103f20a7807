// The command processor of a compute queue.
#include <fmt/format.h>
#include <hsa/amd_hsa_signal.h>

#include <bit>
#include <optional>
#include <utility>

#include "emulator/driver/queue.hpp"
#include "emulator/node/clock.hpp"

namespace gpuqual::vnode {
namespace {

constexpr double kBarrierNs = 60;
// Between the end of a packet and the start of a dispatch.
constexpr double kPacketGapNs = kNanosecondsPerTick;
// A kernel that moves less to or from the host only reads its arguments or reports a result.
constexpr uint64_t kLeastTransferBytes = 64 << 10;

// What the runtime's trap handler would put in the queue's signal.
constexpr int64_t kIllegalInstructionError = 0x40000000;
constexpr int64_t kTrapError = 0x80000000;

struct VendorPacket {
  enum Format : uint8_t { kPm4 = 1, kBarrierValue = 2 };
  uint16_t header;
  Format format;
  uint64_t signal;
  int64_t value;
  int64_t mask;
  uint32_t condition;
  std::array<uint64_t, 3> reserved;
};

class AqlQueue : public Queue {
 public:
  using Queue::Queue;

  void set_cu_mask(const std::vector<uint32_t>& mask) override {
    const std::lock_guard lock(cu_mask_mutex_);
    cu_mask_ = mask;
  }

 private:
  // Every kind of packet has its header and its completion signal where this one does.
  using Packet = hsa_barrier_and_packet_t;

  static uint64_t value_address(uint64_t signal) { return signal + offsetof(amd_signal_t, value); }
  std::atomic_ref<int64_t> value_of(uint64_t signal) {
    return std::atomic_ref(memory_.at<int64_t>(value_address(signal)));
  }

  uint64_t descriptor_address() const {
    return ring_.read_pointer - offsetof(amd_queue_t, read_dispatch_id);
  }
  const amd_queue_t& descriptor() { return memory_.at<const amd_queue_t>(descriptor_address()); }

  uint64_t address_of(uint64_t position) const {
    return ring_.ring + position * sizeof(Packet) % ring_.ring_bytes;
  }

  uint64_t execute(uint64_t position, const Horizons& /*horizons*/) override {
    auto& slot = memory_.at<Packet>(address_of(position));
    const std::atomic_ref header(slot.header);
    await([&] { return static_cast<uint8_t>(header) != HSA_PACKET_TYPE_INVALID; });
    const Packet packet = slot;
    const auto type = static_cast<uint8_t>(packet.header);

    if (type == HSA_PACKET_TYPE_BARRIER_AND) {
      wait_for_all(packet);
    } else if (type == HSA_PACKET_TYPE_BARRIER_OR) {
      wait_for_any(packet);
    } else if (type == HSA_PACKET_TYPE_VENDOR_SPECIFIC) {
      run_vendor_packet(std::bit_cast<VendorPacket>(packet));
    } else if (type != HSA_PACKET_TYPE_KERNEL_DISPATCH) {
      give_up(fmt::format("AQL packets of type {} are not emulated", type));
    }
    uint64_t start_ticks = clock_ticks();
    if (type == HSA_PACKET_TYPE_KERNEL_DISPATCH) {
      start_ticks = stamp_dispatch_start();
      launch(packet, position);
    } else {
      now_ += kBarrierNs;
    }
    retire(header, position, packet.completion_signal.handle, start_ticks);
    return position + 1;
  }

  // Whatever a fault does to the kernels, their packets retire in order.
  void launch(const Packet& packet, uint64_t position) {
    if (std::exchange(has_run_early_, false)) return;
    if (const std::optional<Packet> next = overtaking_dispatch(position + 1)) {
      run_kernel(*next, position + 1);
      has_run_early_ = true;
    }
    if (process_.node.strike(FaultKind::kDroppedDispatch, gpu_.index())) return;
    run_kernel(packet, position);
    if (gpu_.replays_dispatch()) run_kernel(packet, position);
  }

  // Only one that is in the ring already can overtake.
  std::optional<Packet> overtaking_dispatch(uint64_t position) {
    if (!process_.config.fault(FaultKind::kOvertakingDispatch, gpu_.index())) return std::nullopt;
    auto& slot = memory_.at<Packet>(address_of(position));
    const auto type = static_cast<uint8_t>(std::atomic_ref(slot.header).load());
    if (type != HSA_PACKET_TYPE_KERNEL_DISPATCH ||
        !process_.node.strike(FaultKind::kOvertakingDispatch, gpu_.index())) {
      return std::nullopt;
    }
    return slot;
  }

  uint64_t stamp_dispatch_start() {
    const uint64_t previous_end = clock_ticks();
    now_ += kPacketGapNs;
    if (const Fault* slow = process_.node.strike(FaultKind::kSlowLaunch, gpu_.index())) {
      now_ += 1000 * (*slow)["us"];
    }
    const Fault* fault = process_.node.strike(FaultKind::kTimestampOverlap, gpu_.index());
    return fault ? previous_end - fault->whole("ns") / kNanosecondsPerTick : clock_ticks();
  }

  double argument_fetch_ns(const hsa_kernel_dispatch_packet_t& packet) {
    constexpr uint64_t kArgumentBytesInDescriptor = 8;
    const Fault* fault = process_.config.fault(FaultKind::kSlowKernargs, gpu_.index());
    if (!fault) return 0;
    const double kib =
        memory_.at<const uint32_t>(packet.kernel_object + kArgumentBytesInDescriptor) / 1024.0;
    const auto address = reinterpret_cast<uint64_t>(packet.kernarg_address);
    const bool is_slow = kib > 1 && memory_.translate(address, false).place == MemoryPlace::kHost;
    return is_slow ? (kib - 1) * 1000 * (*fault)["us"] : 0;
  }

  void flush_code_caches() {
    if (const Fault* fault = process_.config.fault(FaultKind::kSlowCodeLoad, gpu_.index())) {
      const double done = wall_seconds() + (*fault)["seconds"];
      await([&] { return wall_seconds() >= done; });
    }
    invalidate_code();
  }

  bool ignores_dependency() const {
    return process_.node.strike(FaultKind::kIgnoredDependency, gpu_.index()) != nullptr;
  }

  void wait_for_all(const Packet& packet) {
    for (const auto [signal] : packet.dep_signal) {
      if (signal == 0 || ignores_dependency()) continue;
      await_write(value_address(signal), [value = value_of(signal)] { return value == 0; });
    }
  }

  void wait_for_any(const Packet& packet) {
    std::vector<std::pair<uint64_t, std::atomic_ref<int64_t>>> signals;
    for (const auto [signal] : packet.dep_signal) {
      if (signal != 0) signals.emplace_back(signal, value_of(signal));
    }
    auto met = signals.end();
    await([&] {
      met = std::ranges::find_if(signals, [](const auto& signal) { return signal.second == 0; });
      return met != signals.end();
    });
    await_write(value_address(met->first), [] { return true; });
  }

  void run_vendor_packet(const VendorPacket& packet) {
    // The runtime sends PM4 commands only to flush caches.
    if (packet.format == VendorPacket::kPm4) return flush_code_caches();
    if (packet.format != VendorPacket::kBarrierValue) {
      give_up(fmt::format("vendor packets of format {} are not emulated", +packet.format));
    }
    if (packet.signal == 0 || ignores_dependency()) return;
    await_write(value_address(packet.signal), [&, signal = value_of(packet.signal)] {
      const int64_t value = signal & packet.mask;
      switch (packet.condition) {
        case HSA_SIGNAL_CONDITION_EQ:
          return value == packet.value;
        case HSA_SIGNAL_CONDITION_NE:
          return value != packet.value;
        case HSA_SIGNAL_CONDITION_LT:
          return value < packet.value;
        default:
          return value >= packet.value;
      }
    });
  }

  std::vector<uint32_t> cu_mask() {
    const std::lock_guard lock(cu_mask_mutex_);
    return cu_mask_;
  }

  void run_kernel(const Packet& slot, uint64_t position) {
    const auto packet = std::bit_cast<hsa_kernel_dispatch_packet_t>(slot);
    Gpu::Load load(gpu_);
    if (!gpu_.survives_dispatch()) {
      load.stall();
      hang();
    }
    now_ += argument_fetch_ns(packet);
    const Dispatch dispatch{.packet = packet,
                            .packet_address = address_of(position),
                            .queue_address = descriptor_address(),
                            .id = position,
                            .queue = &descriptor(),
                            .cu_mask = cu_mask(),
                            .stop = &inbox_.closed,
                            .interrupt = [this](uint32_t event) { process_.events.set(event); },
                            .start_ns = clock_ns(),
                            .engine_mhz = load.engine_mhz(),
                            .faults = load.faults()};
    const DispatchResult result = run_dispatch(gpu_.shape(), memory_, dispatch);
    const GpuView::Usage usage = memory_.end_packet();
    switch (result.outcome) {
      case DispatchOutcome::kDone:
        break;
      case DispatchOutcome::kPageFault:
        throw PageFault(result.fault);
      case DispatchOutcome::kIllegalInstruction:
        fmt::print(stderr, "gpuqual-vnode: {}\n", result.message);
        fail_queue(*dispatch.queue, kIllegalInstructionError);
      case DispatchOutcome::kTrap:
        fail_queue(*dispatch.queue, kTrapError);
      case DispatchOutcome::kStopped:
        throw Halted{};
    }
    if (result.cost.host.read + result.cost.host.written >= kLeastTransferBytes) {
      gpu_.note_pcie_transfer();
    }
    now_ = process_.timeline.schedule(
        now_ + usage.migration_ns,
        kernel_demand(process_.config, gpu_.index(), load.engine_mhz(), result.cost, usage.peers));
  }

  [[noreturn]] void fail_queue(const amd_queue_t& queue, int64_t error) {
    const uint64_t signal = queue.queue_inactive_signal.handle;
    const uint32_t event = memory_.at<const amd_signal_t>(signal).event_id;
    value_of(signal) = error;
    process_.events.set(event);
    throw Halted{};
  }

  void retire(std::atomic_ref<uint16_t> header, uint64_t position, uint64_t handle,
              uint64_t start_ticks) {
    const std::atomic_ref read_pointer(memory_.at<uint64_t>(ring_.read_pointer));
    amd_signal_t* const signal = handle != 0 ? &memory_.at<amd_signal_t>(handle) : nullptr;
    // The signal may be reused as soon as its value drops.
    const uint32_t event = signal && signal->event_mailbox_ptr != 0 ? signal->event_id : 0;
    const bool stamps = descriptor().queue_properties & AMD_QUEUE_PROPERTIES_ENABLE_PROFILING;
    process_.timeline.complete(uint64_t{1} << gpu_.index(), now_,
                               signal ? value_address(handle) : 0, [&] {
                                 header = HSA_PACKET_TYPE_INVALID;
                                 read_pointer = position + 1;
                                 if (!signal) return;
                                 if (stamps) {
                                   signal->start_ts = start_ticks;
                                   signal->end_ts = clock_ticks();
                                 }
                                 __atomic_fetch_sub(&signal->value, 1, __ATOMIC_SEQ_CST);
                               });
    if (event != 0) process_.events.set(event);
  }

  bool has_run_early_ = false;  // the kernel of the next packet
  std::mutex cu_mask_mutex_;
  std::vector<uint32_t> cu_mask_;
};

}  // namespace

std::unique_ptr<Queue> make_aql_queue(Process& process, Gpu& gpu, const kfd::CreateQueue& ring) {
  return std::make_unique<AqlQueue>(process, gpu, ring);
}

}  // namespace gpuqual::vnode
