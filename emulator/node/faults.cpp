// The table of faults.
#include "emulator/node/faults.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <iterator>

namespace gpuqual::vnode {
namespace {

using enum FaultKind;

constexpr double kLargest = 1e15;

FaultKey number_key(std::string_view name, double preset) { return {name, preset, 0, kLargest}; }
FaultKey every_key(double preset) { return {"every", preset, 1, kLargest}; }
FaultKey seconds_key(std::string_view name, double preset) { return {name, preset, 0, 1e6, false}; }

constexpr FaultKey kBitKey{"bit", 22, 0, 31};
constexpr FaultKey kFactorKey{"factor", 0.5, 0.001, 1, false};
constexpr FaultKey kPeerKey{"peer", -1, -1, kLargest};

std::vector<FaultType> faults_of_setup() {
  return {
      {kNoDriver, "no-driver", "amdgpu is not loaded", {}, FaultScope::kNode},
      {kNoDevice, "no-device", "amdgpu is loaded, and there is no GPU", {}, FaultScope::kNode},
      {kNoPermission,
       "no-permission",
       "/dev/kfd and /dev/dri/* may not be opened",
       {},
       FaultScope::kNode},
      {kXnackRefused,
       "xnack-refused",
       "the driver refuses to turn XNACK on",
       {},
       FaultScope::kNode},
      {kXnackStuckOn, "xnack-stuck-on", "the GPU retries page faults even with XNACK off", {}},
      {kNoRenderAccess, "no-render-access", "the GPU's render node may not be opened", {}},
      {kNumaBalancing, "numa-balancing", "automatic NUMA balancing is on", {}, FaultScope::kNode},
      {kIommuTranslated,
       "iommu-translated",
       "the IOMMU translates: no iommu=pt",
       {},
       FaultScope::kNode},
      {kIommuOff, "iommu-off", "the IOMMU is turned off", {}, FaultScope::kNode},
      {kVirtualFunction,
       "virtual-function",
       "the node is a guest whose GPUs are virtual functions, without sensors or RAS",
       {},
       FaultScope::kNode},
      {kSmallBar, "small-bar", "the CPU sees only 256 MiB of VRAM", {}, FaultScope::kDevice},
      {kNoPcieAtomics,
       "no-pcie-atomics",
       "KFD finds no atomics to the host",
       {},
       FaultScope::kDevice},
      {kUnknownNuma,
       "unknown-numa",
       "the firmware gives the GPU no NUMA node",
       {},
       FaultScope::kDevice},
  };
}

std::vector<FaultType> faults_of_inventory() {
  return {
      {kMissingGpu,
       "missing-gpu",
       "the GPU is on the PCI bus, but its probe failed",
       {},
       FaultScope::kDevice},
      {kLostGpu,
       "lost-gpu",
       "the GPU leaves the PCI bus `seconds` after the node starts (0: it was never there)",
       {seconds_key("seconds", 0)},
       FaultScope::kDevice},
      {kMissingPartition,
       "missing-partition",
       "the device's last `count` partitions get no DRM node, and so no KFD node",
       {{"count", 1, 1, 7}},
       FaultScope::kDevice},
      {kMissingCus, "missing-cus", "each XCD lacks `count` CUs", {{"count", 2, 1, 16}}},
      {kMissingMemory, "missing-memory", "`gib` of VRAM are missing", {{"gib", 4, 1, 256}}},
      {kUnknownDevice,
       "unknown-device",
       "the PCI device id is `id`",
       {{"id", 0x74ff, 1, 0xfffe}},
       FaultScope::kDevice},
      {kCard,
       "card",
       "no fault: the card in the GPU's slot is the one with the number `serial`",
       {{"serial", 1, 1, kLargest}},
       FaultScope::kDevice},
      {kRadeon,
       "radeon",
       "a Radeon RX 6800, or with `integrated` a Ryzen's GPU, takes this GPU's place",
       {{"integrated", 0, 0, 1}},
       FaultScope::kDevice},
      {kOddVbios, "odd-vbios", "the VBIOS is an older one", {}, FaultScope::kDevice},
      {kOddFirmware,
       "odd-firmware",
       "the MEC and SMC firmware are older ones",
       {},
       FaultScope::kDevice},
      {kPcieDowntrain,
       "pcie-downtrain",
       "the link from the root port to the card has `width` lanes at `speed` GT/s (0: its best)",
       {{"width", 4, 1, 16}, {"speed", 0, 0, 32, false}},
       FaultScope::kDevice},
      {kXgmiDown,
       "xgmi-down",
       "the xGMI link to `peer` is down, or all are and the GPU is in no hive; `errors` are on "
       "record; with `late`, the driver had started before the loss",
       {kPeerKey, {"errors", 1, 0, 1000}, {"late", 0, 0, 1}},
       FaultScope::kDevice},
      {kVramLeak,
       "vram-leak",
       "`mib` of VRAM are held by no process: from the start or, with `at_exit`, as each one ends",
       {{"mib", 4096, 1, 1e6}, {"at_exit", 0, 0, 1}}},
  };
}

std::vector<FaultType> faults_that_hang() {
  const std::vector<FaultKey> one_dispatch{number_key("after", 4), number_key("count", 1)};
  return {
      {kKernelHang, "kernel-hang", "a dispatch never ends", one_dispatch},
      {kGpuReset, "gpu-reset", "the GPU is reset under a dispatch", one_dispatch},
      {kCopyHangAfterIdle,
       "copy-hang-after-idle",
       "with XNACK on, the first SDMA copy after `idle` seconds without work never ends",
       {seconds_key("idle", 4)}},
      {kResumeFailure,
       "resume-failure",
       "runtime suspend is on, and the GPU does not come back from it",
       {number_key("after", 0)},
       FaultScope::kDevice},
      {kSmiHang,
       "smi-hang",
       "sensor reads and controls block for `seconds` (0: for ever)",
       {number_key("after", 0), number_key("count", 0), seconds_key("seconds", 0)},
       FaultScope::kDevice},
  };
}

std::vector<FaultType> faults_that_are_counted() {
  return {
      {kEccUncorrectable,
       "ecc-uncorrectable",
       "an uncorrectable HBM error, on record from the start or, with `after`, under a dispatch",
       {number_key("after", 0), {"count", 1, 1, 1000}}},
      {kEccCorrectable,
       "ecc-correctable",
       "dispatches meet HBM errors that ECC corrects",
       {number_key("after", 4), every_key(50), number_key("count", 0)}},
      {kBadPages,
       "bad-pages",
       "`count` pages are retired (0: the driver's threshold), of which `failed` could not be "
       "reserved",
       {{"count", 0, 0, 10'000}, {"failed", 0, 0, 10'000}},
       FaultScope::kDevice},
      {kPcieReplays,
       "pcie-replays",
       "transfers over PCIe need `replays`, and cause corrected errors",
       {number_key("after", 0), every_key(1), number_key("count", 0), {"replays", 20, 1, 1e6}},
       FaultScope::kDevice},
      {kPastPcieReplays,
       "past-pcie-replays",
       "`replays` are on record from the start",
       {number_key("replays", 1e8)},
       FaultScope::kDevice},
      {kStuckBusySensor,
       "stuck-busy-sensor",
       "the GPU shows as idle under any load",
       {},
       FaultScope::kDevice},
      {kRasUnreadable,
       "ras-unreadable",
       "the error counts cannot be queried",
       {},
       FaultScope::kDevice},
  };
}

std::vector<FaultType> faults_of_one_cu() {
  const std::vector<FaultKey> one_cu{number_key("cu", 5), kBitKey, every_key(1)};
  return {
      {kBadAlu, "bad-alu", "one CU flips a bit of floating-point products", one_cu},
      {kBadMfma, "bad-mfma", "one CU flips a bit of matrix results", one_cu},
      {kBadLds, "bad-lds", "one CU flips a bit of LDS reads", one_cu},
      {kBadInteger, "bad-integer", "one CU flips a bit of 32-bit integer products", one_cu},
      {kBadTranscendental, "bad-transcendental",
       "one CU flips a bit of exponentials, logarithms, sines, roots and reciprocals", one_cu},
      {kBadShuffle, "bad-shuffle", "one CU flips a bit of values that move between lanes", one_cu},
      {kBadScratch, "bad-scratch", "one CU flips a bit of scratch reads", one_cu},
      {kBadLoad, "bad-load", "one CU's L1 cache flips a bit of vector loads", one_cu},
      {kBadStore, "bad-store", "one CU's L1 cache flips a bit of vector stores", one_cu},
      {kBadBarrier, "bad-barrier", "one CU lets waves through barriers", {number_key("cu", 5)}},
      {kBadOpcode,
       "bad-opcode",
       "one CU flips a bit of the results of the instruction `op`, in `lane` (-1: each in turn)",
       {number_key("cu", 5), {"bit", 22, 0, 63}, every_key(1), {"lane", -1, -1, 63}},
       FaultScope::kGpu,
       "v_add_f32"},
  };
}

std::vector<FaultType> faults_that_corrupt() {
  return {
      {kVramStuckBit,
       "vram-stuck-bit",
       "a bit of the byte at a physical VRAM offset always has one value",
       {number_key("offset", 0xc45679), {"bit", 2, 0, 7}, {"value", 1, 0, 1}}},
      {kVramFadingBit,
       "vram-fading-bit",
       "a bit at a physical VRAM offset takes `value` once its buffer has been left alone for "
       "`seconds`",
       {number_key("offset", 0xc45679),
        {"bit", 2, 0, 7},
        {"value", 0, 0, 1},
        seconds_key("seconds", 0.4)}},
      {kVramAlias,
       "vram-alias",
       "`size` bytes at a physical VRAM offset are also those whose address differs in `bit`",
       {number_key("offset", 0x440000), {"bit", 23, 12, 38}, {"size", 65536, 4096, 1 << 30}}},
      {kDroppedCopy,
       "dropped-copy",
       "an SDMA copy completes and writes nothing",
       {number_key("after", 0), every_key(3), number_key("count", 0)}},
      {kDroppedAtomics,
       "dropped-atomics",
       "atomics on VRAM that return nothing are lost",
       {every_key(97)}},
      {kDroppedHostAtomics,
       "dropped-host-atomics",
       "atomics on host memory that return nothing are lost",
       {every_key(97)}},
      {kDroppedLdsAtomics,
       "dropped-lds-atomics",
       "atomics in LDS that return nothing are lost",
       {every_key(97)}},
      {kWrongPage,
       "wrong-page",
       "a retried page fault on pageable memory maps the driver's dummy page, not the program's",
       {number_key("after", 0), every_key(1), number_key("count", 0)}},
      {kHostLinkCorruption,
       "host-link-corruption",
       "a bit flips in one of `every` words that pass between the GPU and the host's memory",
       {every_key(16381), kBitKey}},
      {kMigrationCorruption,
       "migration-corruption",
       "a bit flips in pages that migrate to VRAM",
       {number_key("after", 0), every_key(1), number_key("count", 0), kBitKey}},
      {kPeerCorruption,
       "peer-corruption",
       "a bit flips in one of `every` words that leave the GPU for `peer`, or for any other GPU",
       {kPeerKey, every_key(16381), kBitKey}},
      {kClockSwitchCorruption,
       "clock-switch-corruption",
       "floating-point products are wrong for `seconds` after a control moves the engine clock",
       {seconds_key("seconds", 0.2), kBitKey, every_key(1)}},
      {kDroopCorruption,
       "droop-corruption",
       "floating-point products are wrong in a kernel that ends a pause of `seconds` or more while "
       "the clock is still up",
       {seconds_key("seconds", 0.04), kBitKey, every_key(1)}},
      {kHotCorruption,
       "hot-corruption",
       "after `seconds` of load, a bit flips in floating-point products and matrix results",
       {{"seconds", 2, 0.001, 1e6, false}, every_key(5003), kBitKey},
       FaultScope::kDevice},
  };
}

std::vector<FaultType> faults_of_queues() {
  const auto one_in = [](double every) {
    return std::vector{number_key("after", 0), every_key(every), number_key("count", 0)};
  };
  return {
      {kIgnoredDependency, "ignored-dependency",
       "a barrier packet does not wait for the work of other queues", one_in(1)},
      {kOvertakingDispatch, "overtaking-dispatch",
       "a dispatch ignores its barrier bit, and runs before the one ahead of it in its queue",
       one_in(1)},
      {kDroppedDispatch, "dropped-dispatch", "a dispatch completes without having run", one_in(3)},
      {kPreemptionReplay, "preemption-replay",
       "while queues take turns for want of slots, a dispatch that is preempted runs again",
       one_in(7)},
  };
}

std::vector<FaultType> faults_of_speed() {
  return {
      {kSlowLink,
       "slow-link",
       "the GPU's links have `factor` of their rate: that to `peer`, that to the `host`, or all",
       {kFactorKey, kPeerKey, {"host", 0, 0, 1}},
       FaultScope::kDevice},
      {kSlowKernargs,
       "slow-kernargs",
       "each KiB of a kernel's arguments after the first takes `us` to fetch from host memory",
       {number_key("us", 25)}},
      {kSlowLaunch,
       "slow-launch",
       "the command processor takes `us` longer to start a kernel",
       {number_key("us", 50), every_key(1)}},
      {kSlowAtomics,
       "slow-atomics",
       "each lane of a floating-point atomic instruction takes `cycles` longer",
       {number_key("cycles", 20'000)}},
      {kNoMigration, "no-migration", "no shared page moves to VRAM, though prefetches succeed", {}},
      {kSlowCodeLoad,
       "slow-code-load",
       "the cache invalidation that ends the loading of a code object takes `seconds`",
       {seconds_key("seconds", 0.5)}},
      {kTimestampOverlap,
       "timestamp-overlap",
       "a dispatch's start is stamped `ns` before the end of the packet ahead of it",
       {{"ns", 40, 0, 1e6}, every_key(50)}},
      {kSlowTimestamps,
       "slow-timestamps",
       "the timestamps of kernels and copies count `factor` of the time that passes",
       {{"factor", 0.25, 0.001, 1, false}}},
      {kSlowHbm,
       "slow-hbm",
       "VRAM has `factor` of its bandwidth; clocks look normal",
       {kFactorKey},
       FaultScope::kDevice},
      {kSlowCompute,
       "slow-compute",
       "the CUs have `factor` of their speed; clocks look normal",
       {kFactorKey}},
      {kStuckClock,
       "stuck-clock",
       "the engine clock stays at `mhz` (0: the lowest level)",
       {{"mhz", 0, 0, 3000}},
       FaultScope::kDevice},
      {kThermalThrottle,
       "thermal-throttle",
       "after `seconds` of load the junction is critical and the engine clock falls to `factor`; "
       "with `runaway`, it is at the emergency limit after as long again",
       {{"seconds", 3, 0.001, 1e6, false}, kFactorKey, {"runaway", 0, 0, 1}},
       FaultScope::kDevice},
  };
}

std::vector<FaultType> make_fault_types() {
  std::vector<FaultType> types;
  for (const auto group :
       {faults_of_setup, faults_of_inventory, faults_that_hang, faults_that_are_counted,
        faults_of_one_cu, faults_that_corrupt, faults_of_queues, faults_of_speed}) {
    std::ranges::move(group(), std::back_inserter(types));
  }
  return types;
}

}  // namespace

std::span<const FaultType> fault_types() {
  static const auto& table = *new std::vector(make_fault_types());  // used during exit
  return table;
}

std::string describe_faults() {
  std::string text;
  for (const FaultType& type : fault_types()) {
    text += fmt::format("{}{}", type.name, type.node_wide() ? "" : ":gpu=0");
    if (!type.preset_op.empty()) text += fmt::format(",op={}", type.preset_op);
    for (const FaultKey& key : type.keys) text += fmt::format(",{}={}", key.name, key.preset);
    text += fmt::format("\n    {}\n", type.effect);
  }
  return text +
         "\nA fault lets `after` occasions pass, then takes one in `every`, `count` times "
         "(0: no limit).\n";
}

const FaultType& Fault::type() const {
  return *std::ranges::find(fault_types(), kind, &FaultType::kind);
}

std::optional<double> Fault::find(std::string_view key) const {
  const std::vector<FaultKey>& keys = type().keys;
  const auto found = std::ranges::find(keys, key, &FaultKey::name);
  if (found == keys.end()) return std::nullopt;
  return values.at(found - keys.begin());
}

bool Fault::strikes_on(uint64_t occasion) const {
  const auto after = static_cast<uint64_t>(find("after").value_or(0));
  const auto every = static_cast<uint64_t>(find("every").value_or(1));
  const auto count = static_cast<uint64_t>(find("count").value_or(0));
  if (occasion < after || (occasion - after) % every != 0) return false;
  return count == 0 || (occasion - after) / every < count;
}

}  // namespace gpuqual::vnode
