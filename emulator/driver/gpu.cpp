// Load, exceptions and faults of one GPU.
#include "emulator/driver/gpu.hpp"

#include <fmt/format.h>

#include <cerrno>
#include <cstdlib>
#include <thread>
#include <utility>

#include "emulator/driver/translation.hpp"
#include "emulator/node/clock.hpp"

namespace gpuqual::vnode {
namespace {

GpuShape shape_of(const NodeConfig& config, int gpu) {
  const Sku& sku = config.sku();
  GpuShape shape{std::string(sku.chip.gfx), config.xcds(),
                 std::vector<unsigned>(sku.chip.engines_per_xcd)};
  for (unsigned cu = 0; cu < config.cus(gpu) / config.xcds(); ++cu) {
    ++shape.cus_per_engine[cu % sku.chip.engines_per_xcd];
  }
  return shape;
}

Engine engine_for(kfd::QueueType type) {
  if (type == kfd::QueueType::kAql) return Engine::kCompute;
  return type == kfd::QueueType::kSdma ? Engine::kSdma : Engine::kXgmiSdma;
}

// After a fatal error KFD blames SRAM, whichever memory it was in.
kfd::MemoryException ecc_exception(int gpu) {
  return {
      .imprecise = 1, .gpu_id = NodeConfig::kfd_id(gpu), .cause = kfd::MemoryException::kSramEcc};
}

std::optional<BitFlip> bit_flip_of(const Fault* fault) {
  if (!fault) return std::nullopt;
  return BitFlip{fault->find("cu"), static_cast<unsigned>(fault->whole("bit")),
                 fault->whole("every")};
}

SiliconFaults silicon_faults_of(const NodeConfig& config, int gpu) {
  using enum FaultKind;
  const auto flip = [&](FaultKind kind) { return bit_flip_of(config.fault(kind, gpu)); };
  const auto every = [&](FaultKind kind) {
    return static_cast<uint64_t>(config.fault_key(kind, gpu, "every", 0));
  };
  SiliconFaults faults{.unstable_alu = flip(kClockSwitchCorruption),
                       .when_hot = flip(kHotCorruption),
                       .drop_atomics_one_in = every(kDroppedAtomics),
                       .drop_host_atomics_one_in = every(kDroppedHostAtomics),
                       .drop_lds_atomics_one_in = every(kDroppedLdsAtomics),
                       .float_atomic_cycles = config.fault_key(kSlowAtomics, gpu, "cycles", 0)};
  faults.bad[Circuit::kProduct] = flip(kBadAlu);
  faults.bad[Circuit::kIntegerProduct] = flip(kBadInteger);
  faults.bad[Circuit::kTranscendental] = flip(kBadTranscendental);
  faults.bad[Circuit::kMatrix] = flip(kBadMfma);
  faults.bad[Circuit::kCrossLane] = flip(kBadShuffle);
  faults.bad[Circuit::kLdsRead] = flip(kBadLds);
  faults.bad[Circuit::kScratchRead] = flip(kBadScratch);
  faults.bad[Circuit::kLoad] = flip(kBadLoad);
  faults.bad[Circuit::kStore] = flip(kBadStore);
  if (const Fault* opcode = config.fault(kBadOpcode, gpu)) {
    BitFlip flaw = *bit_flip_of(opcode);
    if ((*opcode)["lane"] >= 0) flaw.lane = opcode->whole("lane");
    faults.bad_opcode = flaw;
    faults.bad_mnemonic = opcode->op.data();
  }
  if (const Fault* barrier = config.fault(kBadBarrier, gpu)) {
    faults.cu_without_barrier = barrier->whole("cu");
  }
  return faults;
}

}  // namespace

Gpu::Gpu(const Node& node, int slot, int index, Events& events)
    : node_(node),
      slot_(slot),
      index_(index),
      events_(events),
      shape_(shape_of(node.config(), index)),
      silicon_faults_(silicon_faults_of(node.config(), index)) {
  const auto fault = [&](FaultKind kind) { return node.config().fault(kind, index); };
  silicon_faults_.unstable = &clock_unstable_;
  silicon_faults_.hot = &hot_;
  needs_polling_ = silicon_faults_.unstable_alu || silicon_faults_.when_hot ||
                   fault(FaultKind::kThermalThrottle) || fault(FaultKind::kGpuReset) ||
                   fault(FaultKind::kEccUncorrectable);
  if (const Fault* noise = fault(FaultKind::kPeerCorruption)) {
    link_noise_.emplace(noise->whole("bit"), noise->whole("every"));
  }
  if (const Fault* noise = fault(FaultKind::kHostLinkCorruption)) {
    host_link_noise_.emplace(noise->whole("bit"), noise->whole("every"));
  }
}

LinkNoise* Gpu::noise_towards(int peer) {
  if (!link_noise_ || peer == index_ || peer == kHost) return nullptr;
  const double only = (*node_.config().fault(FaultKind::kPeerCorruption, index_))["peer"];
  return only < 0 || only == peer ? &*link_noise_ : nullptr;
}

void Gpu::bind() {
  const LockedNode node(node_);
  node.wake(index_);
  if (!std::exchange(node.share(slot_, index_).bound, true)) ++node.gpu(index_).pm.holders;
}

int Gpu::admit_queue(kfd::QueueType type) {
  const LockedNode node(node_);
  if (!resets_seen_) {
    resets_seen_ = node.gpu(index_).resets;
    errors_seen_ = node.gpu(index_).uncorrectable_errors;
  }
  if (!node.wake(index_)) return EIO;
  return node.add_queue(slot_, index_, engine_for(type)) ? 0 : ENOMEM;
}

void Gpu::dismiss_queue(kfd::QueueType type) const {
  LockedNode(node_).remove_queue(slot_, index_, engine_for(type));
}

double Gpu::note_work(Power& power) {
  const double idle_seconds = power.note_work();
  const Fault* fault = node_.config().fault(FaultKind::kCopyHangAfterIdle, index_);
  if (fault && idle_seconds >= (*fault)["idle"]) copy_engine_asleep_ = true;
  return idle_seconds;
}

void Gpu::follow_clock_and_heat(const Power& power) {
  const Fault* fault = node_.config().fault(FaultKind::kClockSwitchCorruption, index_);
  clock_unstable_ = fault && wall_seconds() < power.last_switch() + (*fault)["seconds"];
  hot_ = power.too_hot_to_compute();
}

Gpu::Load::Load(Gpu& gpu) : gpu_(gpu), faults_(gpu.silicon_faults_) {
  const LockedNode node(gpu.node_);
  Power& power = node.gpu(gpu.index_).power;
  const double pause = gpu.note_work(power);
  const Fault* droop = gpu.node_.config().fault(FaultKind::kDroopCorruption, gpu.index_);
  if (droop && pause >= (*droop)["seconds"] && !power.resting()) {
    faults_.bad[Circuit::kProduct] = bit_flip_of(droop);
  }
  gpu.follow_clock_and_heat(power);
  power.add_kernels(1);
  ++node.share(gpu.slot_, gpu.index_).kernels;
  engine_mhz_ = power.working_mhz();
}

void Gpu::Load::stall() {
  const LockedNode node(gpu_.node_);
  stalled_ = 1;
  node.gpu(gpu_.index_).power.add_stalled(1);
  ++node.share(gpu_.slot_, gpu_.index_).stalled;
}

Gpu::Load::~Load() {
  const LockedNode node(gpu_.node_);
  node.gpu(gpu_.index_).power.add_stalled(-stalled_);
  node.share(gpu_.slot_, gpu_.index_).stalled -= stalled_;
  node.gpu(gpu_.index_).power.add_kernels(-1);
  --node.share(gpu_.slot_, gpu_.index_).kernels;
}

bool Gpu::survives_dispatch() {
  if (node_.strike(FaultKind::kEccCorrectable, index_)) {
    ++LockedNode(node_).gpu(index_).correctable_errors;
    node_.log().correctable_error(index_);
  }
  if (node_.strike(FaultKind::kEccUncorrectable, index_)) {
    LockedNode(node_).record_uncorrectable_error(index_);
    LockedNode(node_).reset(index_);
    raise_memory_exception(ecc_exception(index_), "(nil). Reason: SRAM ECC failure");
    return false;
  }
  if (node_.strike(FaultKind::kGpuReset, index_)) {
    LockedNode(node_).reset(index_);
    return false;
  }
  return !node_.strike(FaultKind::kKernelHang, index_);
}

bool Gpu::replays_dispatch() const {
  return node_.config().fault(FaultKind::kPreemptionReplay, index_) &&
         LockedNode(node_).is_oversubscribed(index_) &&
         node_.strike(FaultKind::kPreemptionReplay, index_);
}

void Gpu::note_pcie_transfer() const {
  if (node_.config().fault(FaultKind::kPcieReplays, index_))
    LockedNode(node_).note_pcie_transfer(index_);
}

bool Gpu::survives_copy(bool xnack) {
  const LockedNode node(node_);
  note_work(node.gpu(index_).power);
  return !(std::exchange(copy_engine_asleep_, false) && xnack);
}

void Gpu::report_page_fault(const PageFault& fault, bool from_shader) {
  const uint64_t page = page_below(fault.address);
  node_.log().page_fault(index_, pasid_of(slot_), page, from_shader);
  raise_memory_exception(
      {.not_present = !fault.read_only, .read_only = fault.read_only, .address = page},
      fmt::format("{:#x}. Reason: {}", page,
                  fault.read_only ? "Write access to a read-only page"
                                  : "Page not present or supervisor privilege"));
}

// The runtime's event thread spins while another thread waits for one of its signals, and can then
// miss an exception, even one that it has been handed. A real GPU mostly faults before that begins;
// the interpreter is too slow to. So if the runtime has not ended the process, it is ended here.
void Gpu::raise_memory_exception(kfd::MemoryException exception, const std::string& description) {
  exception.gpu_id = NodeConfig::kfd_id(index_);
  events_.raise(kfd::EventType::kMemory, {.memory = exception});
  std::this_thread::sleep_for(std::chrono::seconds(1));
  fmt::print(stderr, "Memory access fault by GPU node-{} on address {}.\n",
             node_.config().kfd_node(index_), description);
  std::abort();
}

bool Gpu::poll() {
  if (node_.config().is_off_bus(index_)) return true;  // nothing tells the runtime
  if (!needs_polling_) return false;
  const LockedNode node(node_);
  const GpuState& state = node.gpu(index_);
  follow_clock_and_heat(state.power);
  if (!resets_seen_ || std::exchange(*resets_seen_, state.resets) == state.resets) return false;
  kfd::HardwareException reset{.memory_lost = 1, .gpu_id = NodeConfig::kfd_id(index_)};
  if (std::exchange(errors_seen_, state.uncorrectable_errors) != state.uncorrectable_errors) {
    reset.cause = kfd::HardwareException::kEcc;
    events_.raise(kfd::EventType::kMemory, {.memory = ecc_exception(index_)});
  }
  events_.raise(kfd::EventType::kHardwareException, {.hardware = reset});
  return true;
}

}  // namespace gpuqual::vnode
