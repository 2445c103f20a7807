#include "runner/supervisor/leak_watch.hpp"

#include <fmt/format.h>

#include "core/base/json.hpp"
#include "runner/supervisor/interrupt.hpp"

namespace gpuqual {

OwnerlessVram LeakWatch::read(const Gpu& gpu) {
  if (interruption()) return {};
  try {
    return monitor_.call(gpu.index, request::ReadOwnerlessVram());
  } catch (const MonitorError& error) {
    return {.why_unknown = error.what()};
  }
}

void LeakWatch::read_before(const std::vector<Gpu>& gpus) {
  for (const Gpu& gpu : gpus) {
    if (before_.contains(gpu.index)) continue;
    if (const auto bytes = read(gpu).bytes) before_[gpu.index] = *bytes;
  }
}

void LeakWatch::judge_after(const std::vector<Gpu>& gpus) {
  // The driver makes some of its own buffers only for its first process.
  constexpr int64_t kMostGrowth = 256 << 20;
  const auto began = Clock::now();
  for (const Gpu& gpu : gpus) {
    const auto before = before_.find(gpu.index);
    const bool was_known = before != before_.end();
    const int64_t allowed = was_known ? before->second + kMostGrowth : driver_vram_allowance(gpu);
    const Seconds patience = std::max<Seconds>(kTimeToWipe - since(began), 500ms);
    const auto after = await_vram_release([&] { return read(gpu); }, allowed, patience).bytes;
    if (after <= allowed) continue;
    recorder_.report(
        kind::kVramLeak, gpu.device_pci(),
        fmt::format("GPU {} has {} MiB in use after the run, with no owner that it can see{}",
                    gpu.index, *after >> 20,
                    was_known ? fmt::format(", and had {} MiB before", before->second >> 20) : ""));
  }
}

}  // namespace gpuqual
