// The wordings that are no finding, but help to read the lines that are. They ignore letter case.
#pragma once

#include <cstdint>
#include <initializer_list>
#include <span>
#include <string_view>

namespace gpuqual::diagnosis {

// What a line can tell that is no finding itself.
enum class Clue {
  kDriver,             // it is amdgpu's or KFD's
  kGpu,                // its address is an AMD GPU
  kGpuBridge,          // its address is a bridge on an AMD GPU's own board
  kBridgeBuses,        // it gives the buses behind a bridge
  kRecordOfGpu,        // the firmware's error record in progress is about an AMD GPU
  kRecordOfGpuBridge,  // ... or about a bridge on its board
  kRecordUncorrected,  // ... and its error was not corrected
  kIncident,           // nearby lines without an address are probably about the same GPU
  kHostDriver,         // it is from the driver of an SR-IOV host, which spells addresses its way
  kHarmless,           // it is no driver-error, whatever its priority
  kUnread,             // a tool says that it has no log to show
  kNoEntry,            // a tool's heading or footer
  kAlarming,           // it has a word that errors have
  kTraceText,          // it is a piece of a profiler's trace

  // The parts of a kernel's call trace.
  kStuckTask,
  kOops,
  kKernelWarning,
  kFrame,
  kDriverFrame,
  kStaleFrame,  // left on the stack by an earlier call
  kDisplayCode,
  kResetFrame,
  kEndOfTrace,

  // What one line shows of the whole input.
  kRocm,
  kNvidia,
  kWorkingGpu,
  kSettingsWork,  // passthrough is the kernel's default, or RCCL's own test passed
  kAsleep,
  kLacksSensors,  // a GPU is asleep, or a later partition
  kCopyValidation,
  kResuming,
  kRuntimePm,
};

class Clues {
 public:
  constexpr Clues() = default;
  constexpr Clues(std::initializer_list<Clue> clues) {
    for (const Clue clue : clues) add(clue);
  }

  constexpr void add(Clue clue) { bits_ |= uint64_t{1} << static_cast<unsigned>(clue); }
  constexpr void add(Clues others) { bits_ |= others.bits_; }
  constexpr bool has(Clue clue) const { return (bits_ >> static_cast<unsigned>(clue) & 1) != 0; }
  constexpr bool has_any(Clues others) const { return (bits_ & others.bits_) != 0; }

 private:
  uint64_t bits_ = 0;
};

struct LogClue {
  Clue clue;
  std::string_view regex;
};

std::span<const LogClue> log_clues();

}  // namespace gpuqual::diagnosis
