// The error counters and retired pages of the hardware. `root` is "/" outside tests.
#pragma once

#include "core/model/finding.hpp"
#include "core/model/gpu.hpp"
#include "core/model/inventory.hpp"
#include "core/node/sysfs.hpp"

namespace gpuqual {

// By name: umc.correctable, pcie.replays, aer.0000:00:01.1.fatal. A counter that is there but
// cannot be read has no value. One that the GPU lacks is left out.
using ErrorCounts = std::map<std::string, std::optional<int64_t>>;

constexpr const char* kReplayCounter = "pcie.replays";
constexpr const char* kRetiredPageCounter = "memory.retired_pages";

// A link that corrects more errors than this has a poor signal. The figure is DCGM's for replays.
constexpr int64_t kMostLinkErrorsPerMinute = 8;
// A link that corrects a thousand times as many is failing, even if no packet is lost yet.
constexpr int64_t kFailingLinkErrorsPerMinute = 1000 * kMostLinkErrorsPerMinute;

// Whether the GPU's registers are without power, or about to be.
bool is_powered_down(const Gpu& gpu, const sysfs::Path& root = "/");

// ECC by block, retired pages and PCIe replays. Empty while the GPU is powered down.
ErrorCounts read_amdgpu_counters(const Gpu& gpu, const sysfs::Path& root = "/");

// Of the GPU and each bridge above it. The kernel keeps these, so reading them wakes nothing.
ErrorCounts read_aer_counters(const Gpu& gpu, const sysfs::Path& root = "/");

// Whether amdgpu gives ECC counts for a healthy GPU of this kind.
bool should_count_ecc(const Gpu& gpu);

// What it means when a counter rises.
struct CounterMeaning {
  const FindingKind& finding;
  Severity severity;
  bool judged_by_rate = false;  // only above kMostLinkErrorsPerMinute

  // Of `count` new errors within `minutes`. None if they are too few to matter.
  std::optional<Severity> severity_of(int64_t count, double minutes) const;
};
CounterMeaning meaning_of_counter(const std::string& name);

bool is_pcie_counter(const std::string& name);

std::vector<std::string> unreadable_counters(const ErrorCounts& counts);

constexpr const char* kRetiredPagesFile = "ras/gpu_vram_bad_pages";

struct RetiredPages {
  int64_t reserved = 0;
  int64_t pending = 0;  // bad, but still part of someone's buffer
  int64_t unreservable = 0;
  std::vector<std::string> list;  // "0x0001a2b3 reserved": the page's number and its state

  int64_t total() const { return reserved + pending + unreservable; }
};

// None if the list is missing or makes no sense. It does not wake the GPU.
std::optional<RetiredPages> read_retired_pages(const Gpu& gpu, const sysfs::Path& root = "/");

// What drivers from Linux 6.15 on tolerate by default on MI200 and later. None for older GPUs.
std::optional<int64_t> reserved_rows_threshold(const Gpu& gpu, const sysfs::Path& root = "/");

// The count at which the driver gives the GPU up, which sysfs does not show. None if the driver
// retires no pages.
std::optional<int64_t> retirement_threshold(const Gpu& gpu, const Inventory& node,
                                            const sysfs::Path& root = "/");

// Older drivers look each page up at the wrong address, and so call nearly all unreservable.
bool tells_page_states(const Inventory& node);

}  // namespace gpuqual
