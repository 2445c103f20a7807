// The pages of VRAM that amdgpu has taken out of use, and how many it tolerates.
#pragma once

#include "core/model/inventory.hpp"
#include "core/node/sysfs.hpp"

namespace gpuqual {

constexpr const char* kRetiredPagesFile = "ras/gpu_vram_bad_pages";

struct RetiredPages {
  int64_t reserved = 0;
  int64_t pending = 0;  // bad, but still part of someone's buffer
  int64_t unreservable = 0;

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
