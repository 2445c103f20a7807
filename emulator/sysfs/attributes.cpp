// The table of live sysfs files, and the driver's way of reaching them.
#include "emulator/sysfs/attributes.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <cerrno>
#include <chrono>
#include <cmath>
#include <cstring>
#include <thread>

#include "emulator/node/text.hpp"

namespace gpuqual::vnode {
namespace {

bool on_all(const NodeConfig& /*config*/, int /*gpu*/) { return true; }

template <Generation kFirst>
bool from(const NodeConfig& config, int /*gpu*/) {
  return config.sku().since(kFirst);
}

template <Generation kFirst>
bool before(const NodeConfig& config, int gpu) {
  return !from<kFirst>(config, gpu);
}

// By their bits in ras_mask.
enum RasBlock : uint8_t { kUmc, kSdma, kGfx, kMmhub, kPcieBif = 5, kHdp, kXgmiWafl };

// Recent drivers take an MI300's errors from the firmware's ACA banks, in files of other names.
// Of a GPU that xGMI joins to the CPU, the driver watches only the engines.
template <RasBlock kBlock, bool kAca = false>
bool counts(const NodeConfig& config, int /*gpu*/) {
  const bool is_engine = kBlock == kSdma || kBlock == kGfx || kBlock == kMmhub;
  return config.has_ras() && (config.parameters["ras_mask"] >> kBlock & 1) != 0 &&
         (is_engine || !config.sku().xgmi_to_host) &&
         kAca == (config.sku().is(Generation::kMi300) && has_recent_driver(config));
}

// A guest has the list too, but the driver never fills it.
bool retires_pages(const NodeConfig& config, int /*gpu*/) {
  return config.bad_page_threshold() > 0 ||
         (config.has(FaultKind::kVirtualFunction) && config.sku().since(Generation::kMi200));
}

template <bool kOnMi300>
bool in_hive(const NodeConfig& config, int gpu) {
  return config.hive_id(gpu) != 0 && config.sku().is(Generation::kMi300) == kOnMi300;
}

bool has_average_power(const NodeConfig& config, int gpu) {
  return before<Generation::kMi300>(config, gpu) && config.primary_die(gpu) == gpu;
}

std::string number_line(double value) { return fmt::format("{:.0f}\n", value); }
std::string millidegrees(double celsius) { return number_line(std::floor(celsius) * 1e3); }

std::string show_power(const Subject& gpu) {
  return number_line(std::floor(gpu.package_total(&Power::watts)) * 1e6);
}

std::string show_cap(const Subject& gpu) {
  return number_line(gpu.is_primary_die() ? gpu.power().cap_watts() * 1e6 : 0);
}

bool store_cap(const Subject& gpu, const Words& words) {
  const int64_t microwatts = parse_integer(words[0]).value_or(-1);
  const int64_t watts = microwatts / 1'000'000;
  if (!gpu.is_primary_die() || microwatts < 0 || watts > gpu.sku().cap_watts) return false;
  if (watts == 0 && gpu.sku().since(Generation::kMi100)) return true;  // Vega takes its default
  for (unsigned die = 0; die < gpu.sku().dies; ++die) {
    gpu.node.gpu(gpu.gpu + die).power.set_cap_watts(watts > 0 ? watts : gpu.sku().cap_watts);
  }
  return true;
}

// Vega 10 shows deep sleep here, and not in its table of levels.
std::string show_engine_hertz(const Subject& gpu) {
  const bool deep_sleep = gpu.sku().is(Generation::kVega10) && gpu.power().resting() &&
                          gpu.power().level() == PerfLevel::kAuto;
  return number_line((deep_sleep ? 26 : gpu.power().engine_mhz()) * 1e6);
}

uint64_t device_vram_used(const Subject& gpu) {
  uint64_t used = 0;
  for (int partition = 0; partition < gpu.config.partitions; ++partition) {
    used += gpu.node.vram(gpu.gpu + partition).used;
  }
  return used;
}

std::string show_visible_vram_used(const Subject& gpu) {
  const bool small = gpu.config.fault(FaultKind::kSmallBar, gpu.gpu) != nullptr;
  return number_line(std::min(device_vram_used(gpu), small ? kSmallBarBytes : UINT64_MAX));
}

// Vega stars the levels that the link is at, and so none if it has trained below them.
std::string show_pcie_levels(const Subject& gpu) {
  const PcieLink link = gpu.config.host_link(gpu.gpu);
  const PcieLink best = gpu.sku().pcie();
  if (gpu.sku().is(Generation::kMi100)) {
    return fmt::format("0: {:.1f}GT/s, x{} 619Mhz *\n", link.gigatransfers, link.lanes);
  }
  return fmt::format("0: {0:.1f}GT/s, x16 {1}\n1: {0:.1f}GT/s, x16 {1}\n", best.gigatransfers,
                     link == best ? "*" : "");
}

std::string show_pm_status(const Subject& gpu) {
  constexpr std::array kNames{"active\n", "suspended\n", "error\n"};
  return kNames.at(static_cast<size_t>(gpu.state().pm.status));
}

bool store_pm_control(const Subject& gpu, const Words& words) {
  if (words[0] != "on" && words[0] != "auto") return false;
  if (words[0] == "on") gpu.node.wake(gpu.gpu);
  gpu.state().pm.allowed = words[0] == "auto";
  return true;
}

bool store_pm_delay(const Subject& gpu, const Words& words) {
  const std::optional<int64_t> delay = parse_integer(words[0]);
  if (delay) gpu.state().pm.delay_ms = *delay;
  return delay.has_value();
}

using enum Attribute::Home;
using enum Attribute::Source;
using Gpu = const Subject&;

// clang-format off
constexpr Attribute kAttributes[] = {
  {kDevice, "power_dpm_force_performance_level", kFirmware, on_all, show_perf_level, store_perf_level},
  {kDevice, "pp_dpm_sclk", kFirmware, on_all, show_engine_levels, store_engine_levels},
  {kDevice, "pp_dpm_mclk", kFirmware, on_all, show_memory_levels, store_memory_levels},
  {kDevice, "pp_dpm_fclk", kFirmware, from<Generation::kVega20>, [](Gpu gpu) { return show_side_clock(gpu, SideClock::kFabric); }},
  {kDevice, "pp_dpm_socclk", kFirmware, on_all, [](Gpu gpu) { return show_side_clock(gpu, SideClock::kSoc); }},
  {kDevice, "pp_dpm_vclk", kFirmware, from<Generation::kMi300>, [](Gpu gpu) { return show_side_clock(gpu, SideClock::kVideo); }},
  {kDevice, "pp_dpm_dclk", kFirmware, from<Generation::kMi300>, [](Gpu gpu) { return show_side_clock(gpu, SideClock::kDecoder); }},
  {kDevice, "pp_od_clk_voltage", kFirmware, from<Generation::kMi200>, show_clock_range, store_clock_range},
  {kDevice, "gpu_metrics", kFirmware, from<Generation::kMi100>, show_gpu_metrics},
  {kDevice, "gpu_busy_percent", kFirmware, on_all, [](Gpu gpu) { return number_line(gpu.power().busy_percent()); }},
  {kDevice, "mem_busy_percent", kFirmware, from<Generation::kVega20>, [](Gpu gpu) { return number_line(gpu.power().memory_busy_percent()); }},
  {kDevice, "pp_dpm_pcie", kFirmware, before<Generation::kMi200>, show_pcie_levels},
  {kDevice, "mem_info_vram_used", kKernel, on_all, [](Gpu gpu) { return number_line(device_vram_used(gpu)); }},
  {kDevice, "mem_info_vis_vram_used", kKernel, on_all, show_visible_vram_used},

  {kDevice, "ras/umc_err_count", kKernel, counts<kUmc>, show_umc_errors},
  {kDevice, "ras/sdma_err_count", kKernel, counts<kSdma>, show_block_errors},
  {kDevice, "ras/gfx_err_count", kKernel, counts<kGfx>, show_block_errors},
  {kDevice, "ras/mmhub_err_count", kKernel, counts<kMmhub>, show_block_errors},
  {kDevice, "ras/pcie_bif_err_count", kKernel, counts<kPcieBif>, show_block_errors},
  {kDevice, "ras/hdp_err_count", kKernel, counts<kHdp>, show_block_errors},
  {kDevice, "ras/xgmi_wafl_err_count", kKernel, counts<kXgmiWafl>, show_xgmi_wafl_errors},
  {kDevice, "ras/aca_umc", kKernel, counts<kUmc, true>, show_umc_errors},
  {kDevice, "ras/aca_sdma", kKernel, counts<kSdma, true>, show_block_errors},
  {kDevice, "ras/aca_gfx", kKernel, counts<kGfx, true>, show_block_errors},
  {kDevice, "ras/aca_mmhub", kKernel, counts<kMmhub, true>, show_block_errors},
  {kDevice, "ras/aca_xgmi_wafl", kKernel, counts<kXgmiWafl, true>, show_xgmi_wafl_errors},
  {kDevice, "ras/gpu_vram_bad_pages", kKernel, retires_pages, show_bad_pages},
  {kDevice, "xgmi_error", kLatch, in_hive<false>, show_xgmi_error},
  {kDevice, "xgmi_error", kNowhere, in_hive<true>, nullptr},
  {kDevice, "pcie_replay_count", kKernel, on_all, [](Gpu gpu) { return number_line(gpu.state().pcie_replays); }},
  {kPciDevice, "aer_dev_correctable", kKernel, on_all, [](Gpu gpu) { return aer_correctable_text(gpu.state().pcie_errors, 0); }},
  {kRootPort, "aer_dev_correctable", kKernel, on_all, [](Gpu gpu) { return aer_correctable_text(0, gpu.state().pcie_errors); }},

  {kDevice, "power/control", kKernel, on_all, [](Gpu gpu) { return std::string(gpu.state().pm.allowed ? "auto\n" : "on\n"); }, store_pm_control},
  {kDevice, "power/autosuspend_delay_ms", kKernel, on_all, [](Gpu gpu) { return number_line(gpu.state().pm.delay_ms); }, store_pm_delay},
  {kDevice, "power/runtime_status", kKernel, on_all, show_pm_status},
  {kDevice, "power/runtime_active_time", kKernel, on_all, [](Gpu gpu) { return number_line(gpu.state().pm.active_seconds * 1e3); }},
  {kDevice, "power/runtime_suspended_time", kKernel, on_all, [](Gpu gpu) { return number_line(gpu.state().pm.suspended_seconds * 1e3); }},

  {kHwmon, "temp1_input", kFirmware, before<Generation::kMi300>, [](Gpu gpu) { return millidegrees(gpu.power().edge_celsius()); }},
  {kHwmon, "temp2_input", kFirmware, on_all, [](Gpu gpu) { return millidegrees(gpu.power().junction_celsius()); }},
  {kHwmon, "temp3_input", kFirmware, on_all, [](Gpu gpu) { return millidegrees(gpu.power().memory_celsius()); }},
  {kHwmon, "power1_average", kFirmware, has_average_power, show_power},
  {kHwmon, "power1_input", kFirmware, from<Generation::kMi300>, show_power},
  {kHwmon, "power1_cap", kFirmware, on_all, show_cap, store_cap},
  {kHwmon, "freq1_input", kFirmware, on_all, show_engine_hertz},
  {kHwmon, "freq2_input", kFirmware, on_all, [](Gpu gpu) { return number_line(gpu.power().memory_mhz() * 1e6); }},
  {kHwmon, "in0_input", kFirmware, before<Generation::kMi300>, [](Gpu gpu) { return number_line(gpu.power().millivolts()); }},

  {kProcess, "vram_", kKernel, on_all, [](Gpu gpu) { return number_line(gpu.node.share(gpu.process_slot, gpu.gpu).vram); }},
};
// clang-format on

void wait_for_firmware(const Node& node, int gpu) {
  const Fault* hang = node.strike(FaultKind::kSmiHang, gpu);
  if (!hang) return;
  node.log().firmware_timeout(gpu);
  while ((*hang)["seconds"] == 0) pause();
  std::this_thread::sleep_for(std::chrono::duration<double>((*hang)["seconds"]));
}

template <class Action>
int reach(const Node& node, AttributeId id, Action action) {
  const bool outlasts_gpu = id.attribute().home == kRootPort || id.attribute().home == kProcess;
  if (!outlasts_gpu && node.config().is_off_bus(id.gpu)) return ENODEV;
  if (id.attribute().source == kNowhere) return EINVAL;
  const bool asks_firmware = id.attribute().source == kFirmware;
  if (asks_firmware) wait_for_firmware(node, id.gpu);
  const LockedNode locked(node);
  if (asks_firmware && !locked.wake(id.gpu)) return EINVAL;
  return action(Subject{node.config(), locked, id.gpu, id.process_slot}) ? 0 : EINVAL;
}

}  // namespace

bool has_recent_driver(const NodeConfig& config) {
  return strverscmp(config.driver_version.data(), "7.2") >= 0;
}

double Subject::package_total(double (Power::*reading)() const) const {
  double total = 0;
  for (unsigned die = 0; die < sku().dies; ++die) {
    total += (node.gpu(config.primary_die(gpu) + die).power.*reading)();
  }
  return total;
}

std::span<const Attribute> attributes() { return kAttributes; }

int show_attribute(const Node& node, AttributeId id, std::string& text) {
  return reach(node, id, [&](const Subject& subject) {
    text = id.attribute().show(subject);
    return true;
  });
}

int store_attribute(const Node& node, AttributeId id, std::string_view text) {
  const Words words = split(text, " \t\n");
  return reach(node, id, [&](const Subject& subject) {
    return !words.empty() && id.attribute().store(subject, words);
  });
}

}  // namespace gpuqual::vnode
