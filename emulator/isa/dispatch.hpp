// The whole interface between the virtual node's driver and its GFX9 instruction interpreter.
#pragma once

#include <hsa/amd_hsa_queue.h>
#include <hsa/hsa.h>

#include <array>
#include <atomic>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace gpuqual::vnode {

// A link that damages some of the data that crosses it.
// Flips one bit of every `one_in`th 32-bit word. Any number of threads may use it at once.
class LinkNoise {
 public:
  LinkNoise(unsigned bit, uint64_t one_in) : bit_(bit), one_in_(one_in), words_(one_in / 2) {}

  void garble(std::byte* arrived, size_t bytes) {
    const uint64_t before = words_.fetch_add(bytes / 4);
    for (uint64_t word = one_in_ - 1 - before % one_in_; word < bytes / 4; word += one_in_) {
      arrived[4 * word + bit_ / 8] ^= std::byte{1} << bit_ % 8;
    }
  }

 private:
  unsigned bit_;
  uint64_t one_in_;
  std::atomic<uint64_t> words_;
};

// Whose memory an address is, seen from the GPU that runs the kernel.
enum class MemoryPlace : uint8_t { kLocal, kHost, kPeer };

// After any store to the byte at `address`, the bits of `mask` are those of `value`.
struct StuckBit {
  uint64_t address = 0;  // virtual, inside the span
  uint8_t mask = 0;
  uint8_t value = 0;
};

// Virtual addresses [begin, end) that are contiguous and alike in this process: whole pages.
struct MemorySpan {
  uint64_t begin = 0;
  uint64_t end = 0;
  std::byte* host = nullptr;  // where `begin` is
  bool writable = false;
  MemoryPlace place = MemoryPlace::kLocal;
  bool fine_grained = false;
  bool over_pcie = false;
  std::optional<StuckBit> stuck_bit;
  LinkNoise* load_noise = nullptr;
  LinkNoise* store_noise = nullptr;
};

struct PageFault {
  uint64_t address = 0;
  bool read_only = false;  // the page is there, but may not be written
};

// One GPU's view of the process's memory. Called from several threads at once.
class AddressSpace {
 public:
  virtual ~AddressSpace() = default;

  // The span that holds `address`, or throws PageFault. The interpreter itself faults a store to
  // a span that is not writable.
  virtual MemorySpan translate(uint64_t address, bool write) = 0;

  // Spans are remembered until the dispatch ends, or until a time slice (some microseconds) after
  // this call.
  void forget_translations() { ++generation_; }
  uint64_t generation() const { return generation_; }

 private:
  std::atomic<uint64_t> generation_ = 0;
};

struct GpuShape {
  std::string gfx;  // gfx900, gfx906, gfx908, gfx90a, gfx942 or gfx950
  unsigned xcds = 1;
  // The active CUs of each shader engine of one XCD. An engine has one array; its CU ids count
  // from 0.
  std::vector<unsigned> cus_per_engine;
};

// Flips one bit of one lane in every `one_in`th result that a wave gets from a unit.
struct BitFlip {
  // The CU's rank among the active ones, ordered by XCD, shader engine and CU id. None: all CUs.
  std::optional<unsigned> cu;
  unsigned bit = 0;  // counted round the result's width
  uint64_t one_in = 1;
  std::optional<unsigned> lane = {};  // none: it moves on from flip to flip
};

// The parts of a CU whose results a fault can spoil.
enum class Circuit : uint8_t {
  kNone,
  kProduct,  // floating-point multiplies and multiply-adds, which feed no address or loop count
  kIntegerProduct,
  kTranscendental,
  kMatrix,
  kCrossLane,
  kLdsRead,
  kScratchRead,
  kLoad,  // these two: flat and global
  kStore,
};

template <class T>
struct ByCircuit : std::array<T, static_cast<size_t>(Circuit::kStore) + 1> {
  T& operator[](Circuit circuit) { return this->data()[static_cast<size_t>(circuit)]; }
  const T& operator[](Circuit circuit) const { return this->data()[static_cast<size_t>(circuit)]; }
};

struct SiliconFaults {
  ByCircuit<std::optional<BitFlip>> bad{};
  // On one instruction, in any encoding. The text must outlast the dispatch.
  std::optional<BitFlip> bad_opcode;
  std::string_view bad_mnemonic;
  // On products, while `*unstable` is set; the flag may change while a kernel runs.
  std::optional<BitFlip> unstable_alu;
  const std::atomic<bool>* unstable = nullptr;
  // On products and matrix results, while `*hot` is set.
  std::optional<BitFlip> when_hot;
  const std::atomic<bool>* hot = nullptr;
  // Every Nth atomic that returns nothing is lost: on a GPU's memory, on the host's, and in LDS.
  // 0: none is.
  uint64_t drop_atomics_one_in = 0;
  uint64_t drop_host_atomics_one_in = 0;
  uint64_t drop_lds_atomics_one_in = 0;
  double float_atomic_cycles = 0;              // added to each lane's, on global memory
  std::optional<unsigned> cu_without_barrier;  // no wave waits there for the others
};

struct Dispatch {
  hsa_kernel_dispatch_packet_t packet{};
  uint64_t packet_address = 0;
  uint64_t queue_address = 0;
  uint64_t id = 0;                     // the packet's index in its queue
  const amd_queue_t* queue = nullptr;  // gives the LDS and scratch apertures
  // As AMDKFD_IOC_SET_CU_MASK gives it. Empty: all CUs.
  std::vector<uint32_t> cu_mask;
  const std::atomic<bool>* stop = nullptr;  // if given and set, the kernel is abandoned
  // s_sendmsg(MSG_INTERRUPT), with the event id from M0. Called from any thread.
  std::function<void(uint32_t event_id)> interrupt;
  // Modelled time. s_memrealtime counts it at 100 MHz, and s_memtime at the engine clock.
  uint64_t start_ns = 0;
  double engine_mhz = 1000;
  SiliconFaults faults;
};

// Engine clock cycles for which the units of a CU were busy. The units work side by side.
struct UnitCycles {
  double vector = 0;
  double matrix = 0;
  double lds = 0;
};

struct MemoryTraffic {
  uint64_t read = 0;  // bytes
  uint64_t written = 0;
};

// What a kernel used. It takes at least as long as the scarcest of these.
struct DispatchCost {
  MemoryTraffic local, host, peer;
  UnitCycles total;       // summed over the CUs
  UnitCycles busiest_cu;  // for each unit, the most on any CU
  // The longest life of a wave, with its waits for memory, its sleeps and its spins on a clock.
  // No wave read a clock later than this after the start.
  double longest_wave_cycles = 0;
};

enum class DispatchOutcome : uint8_t { kDone, kPageFault, kTrap, kIllegalInstruction, kStopped };

struct DispatchResult {
  DispatchOutcome outcome = DispatchOutcome::kDone;
  PageFault fault;      // with kPageFault
  std::string message;  // with kIllegalInstruction: the instruction, or what is wrong
  DispatchCost cost;
};

// Runs a kernel to its end, on this thread and on idle threads of a shared pool. Any number of
// threads may call it at once. Scratch memory is the interpreter's own: the queue needs none.
DispatchResult run_dispatch(const GpuShape& gpu, AddressSpace& memory, const Dispatch& dispatch);

// Whether the interpreter has the instruction, and a fault could spoil a register that it writes.
bool gives_result(std::string_view mnemonic);

// Forgets decoded code, as a flush of the instruction caches does. Running kernels are unharmed.
void invalidate_code();

}  // namespace gpuqual::vnode
