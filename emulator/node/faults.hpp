// The faults that can be injected, with their keys and defaults.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace gpuqual::vnode {

enum class FaultKind : uint8_t {
  kNoDriver,
  kNoDevice,
  kNoPermission,
  kXnackRefused,
  kXnackStuckOn,
  kMissingGpu,
  kKernelHang,
  kGpuReset,
  kCopyHangAfterIdle,
  kResumeFailure,
  kSmiHang,
  kBadAlu,
  kBadMfma,
  kBadLds,
  kVramStuckBit,
  kDroppedCopy,
  kDroppedAtomics,
  kMigrationCorruption,
  kClockSwitchCorruption,
  kEccUncorrectable,
  kEccCorrectable,
  kSlowLink,
  kSlowKernargs,
  kSlowCodeLoad,
  kTimestampOverlap,
  kSlowTimestamps,
  kSlowHbm,
  kSlowCompute,
  kStuckClock,
  kVramAlias,
  kPeerCorruption,
  kThermalThrottle,
  kHotCorruption,
  kPcieDowntrain,
  kPcieReplays,
  kXgmiDown,
  kBadPages,
  kVramLeak,
  kRasUnreadable,
  kSmallBar,
  kNoPcieAtomics,
  kCard,
  kOddVbios,
  kOddFirmware,
  kMissingCus,
  kMissingMemory,
  kMissingPartition,
  kUnknownNuma,
  kUnknownDevice,
  kRadeon,
  kNoRenderAccess,
  kVirtualFunction,
  kNumaBalancing,
  kIommuTranslated,
  kIommuOff,
  kBadInteger,
  kBadTranscendental,
  kBadShuffle,
  kBadScratch,
  kBadLoad,
  kBadStore,
  kBadBarrier,
  kDroppedLdsAtomics,
  kDroppedHostAtomics,
  kVramFadingBit,
  kDroopCorruption,
  kIgnoredDependency,
  kSlowLaunch,
  kSlowAtomics,
  kNoMigration,
  kStuckBusySensor,
  kPastPcieReplays,
  kLostGpu,
  kBadOpcode,
  kDroppedDispatch,
  kOvertakingDispatch,
  kPreemptionReplay,
  kHostLinkCorruption,
  kWrongPage,
};

struct FaultKey {
  std::string_view name;
  double preset;
  double least;
  double most;
  bool whole = true;
};

// What a fault concerns. A device is more than a GPU only where it is cut into partitions.
enum class FaultScope : uint8_t { kGpu, kDevice, kNode };

struct FaultType {
  FaultKind kind;
  std::string_view name;
  std::string_view effect;
  std::vector<FaultKey> keys;
  FaultScope scope = FaultScope::kGpu;
  std::string_view preset_op = {};  // if set, the fault has the key `op`: an instruction's mnemonic

  bool node_wide() const { return scope == FaultScope::kNode; }
};

std::span<const FaultType> fault_types();

// The text of --list-faults.
std::string describe_faults();

// An injected fault. Plain data, since all processes of a node share it.
struct Fault {
  FaultKind kind{};
  int gpu = 0;
  std::array<double, 4> values{};  // in the order of its type's keys
  std::array<char, 48> op{};

  const FaultType& type() const;
  std::optional<double> find(std::string_view key) const;
  double operator[](std::string_view key) const { return find(key).value(); }
  uint64_t whole(std::string_view key) const { return static_cast<uint64_t>((*this)[key]); }

  // Whether it acts on its `occasion`th chance, counted from 0: it lets `after` of them pass,
  // then takes one in `every`, `count` times or, if that is 0, for ever.
  bool strikes_on(uint64_t occasion) const;
};

}  // namespace gpuqual::vnode
