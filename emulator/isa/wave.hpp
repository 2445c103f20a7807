// The state of a wave, and what it shares with the other waves on its host thread.
#pragma once

#include <span>
#include <vector>

#include "emulator/isa/code_cache.hpp"
#include "emulator/isa/compute_units.hpp"

namespace gpuqual::vnode::isa {

// One host thread's part in a dispatch.
struct ThreadContext {
  const Dispatch& dispatch;
  const Target& target;
  CodeCache& code;
  TranslationCache memory;
  std::array<MemoryTraffic, 3> traffic{};  // by MemoryPlace
  uint64_t blocks_run = 0;
  // Coherent loads, atomics that return, and sleeps: the ways to wait for someone else.
  uint64_t possible_waits = 0;
};

// Picks every Nth event, from a start that differs between waves.
struct EventCounter {
  uint64_t count = 0;

  bool hits(uint64_t one_in) { return one_in != 0 && ++count % one_in == 0; }
};

// A wave's modelled time, in engine cycles since the dispatch began.
struct WaveClock {
  double now = 0;
  double loads_done = 0;
  unsigned reads_in_a_row = 0;  // of the clock, with next to no work between them
  double work_at_last_read = 0;
};

// Recognises a wave that does nothing but read the same few addresses again.
struct PollDetector {
  static constexpr unsigned kRepeatsPerTurn = 64;

  std::array<uint64_t, 2> addresses{};
  unsigned repeats = 0;
  bool polled = false;  // in this time slice

  // True if it is time to let others run.
  bool note_read(uint64_t address) {
    if (address != addresses[0] && address != addresses[1]) {
      *this = {.addresses = {address, addresses[0]}};
      return false;
    }
    polled = ++repeats >= kRepeatsPerTurn;
    return repeats % kRepeatsPerTurn == 0;
  }
};

struct Wave {
  enum State : uint8_t { kRunning, kSleeping, kAtBarrier, kEnded };

  State state;
  uint8_t indexed_operands;  // by s_set_gpr_idx_on: bits for sources 0 to 2 and the destination
  uint32_t mode;             // the MODE register
  uint32_t slot;             // its place on its CU, as HW_ID tells it
  uint64_t pc;
  const CodeBlock* block;  // the last one that ran
  ThreadContext* context;
  const ComputeUnit* cu;
  std::span<std::byte> lds;
  uint32_t scratch_per_lane;
  std::vector<std::byte> scratch;

  UnitCycles busy;
  WaveClock clock;
  PollDetector polls;
  ByCircuit<EventCounter> results;
  EventCounter unstable_results, hot_results, opcode_results, atomics;

  std::array<uint32_t, kScalarRegisters> s;
  std::array<Row, kVectorRows> v;  // as on a GPU, a wave finds what the last one left

  uint64_t pair(size_t reg) const { return load_as<uint64_t>(&s[reg]); }
  void set_pair(size_t reg, uint64_t value) { store_as(&s[reg], value); }
  uint64_t exec() const { return pair(kExec); }

  // A scalar register or a constant.
  template <class T>
  T scalar(const Operand& operand) const {
    const bool in_register = operand.kind == Operand::kScalar;
    if constexpr (sizeof(T) == 8) {
      return static_cast<T>(in_register ? pair(operand.reg) : operand.constant.integer64);
    } else {
      return static_cast<T>(in_register ? s[operand.reg] : operand.constant.word);
    }
  }
};

// Runs a wave until it stops running or has had its share of time.
void run_time_slice(Wave& wave);

}  // namespace gpuqual::vnode::isa
