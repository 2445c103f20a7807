#include "suites/host/amd/host_settings.hpp"

#include <fmt/core.h>

namespace gpuqual {
namespace {

bool is_switched_off(const std::string& value) { return value == "0" || value == "N"; }
bool is_switched_on(const std::string& value) { return parse_number(value) > 0U; }
bool names_something(const std::string& value) { return !value.empty() && value != "(null)"; }

// Other bits are not judged: clearing GFXOFF, 0x8000, is a workaround that gpuqual itself names.
bool allows_overdrive(const std::string& mask) {
  return (parse_number(mask).value_or(0) & 0x4000) != 0;
}
bool fixes_clocks(const std::string& mask) {
  return (parse_number(mask).value_or(0x3) & 0x3) != 0x3;
}

struct HarmfulParameter {
  const char* name;
  bool (*applies)(const std::string& value);
  const char* effect;
};

constexpr HarmfulParameter kHarmfulParameters[] = {
    {"ras_enable", is_switched_off, "leaves hardware errors uncounted"},
    {"bad_page_threshold", is_switched_off, "keeps bad memory pages in use"},
    {"gpu_recovery", is_switched_off, "leaves a hung GPU hung until a reboot"},
    {"halt_if_hws_hang", is_switched_on, "leaves a hung GPU hung until a reboot"},
    {"vm_fault_stop", is_switched_on, "lets one program's page fault stop the GPU"},
    {"no_queue_eviction_on_vm_fault", is_switched_on, "lets a program run on after a page fault"},
    {"cwsr_enable", is_switched_off, "keeps running kernels from being preempted"},
    {"sched_policy", is_switched_on, "limits the number of queues, and is meant for debugging"},
    {"dpm", is_switched_off, "keeps the clocks from rising"},
    {"ppfeaturemask", fixes_clocks, "keeps the engine or memory clock from rising"},
    {"ppfeaturemask", allows_overdrive, "allows overclocking, and has left clocks stuck low"},
    {"disable_cu", names_something, "turns compute units off"},
    {"vramlimit", is_switched_on, "hides part of the memory"},
    {"vis_vramlimit", is_switched_on, "hides part of the memory from the CPU and from peers"},
    {"pcie_gen_cap", is_switched_on, "overrides the speed of the PCIe link"},
    {"pcie_lane_cap", is_switched_on, "overrides the width of the PCIe link"},
    {"pcie_p2p", is_switched_off, "keeps GPUs from reaching each other over PCIe"},
    {"use_xgmi_p2p", is_switched_off, "keeps GPUs from reaching each other over xGMI"},
};

}  // namespace

std::vector<std::string> harmful_parameters(const TextMap& parameters) {
  std::vector<std::string> sentences;
  for (const auto& [name, applies, effect] : kHarmfulParameters) {
    const auto found = parameters.find(name);
    if (found == parameters.end() || !applies(found->second)) continue;
    sentences.push_back(fmt::format("amdgpu.{}={} {}", name, found->second, effect));
  }
  return sentences;
}

std::optional<std::string> iommu_mode(const Gpu& gpu, const sysfs::Path& root) {
  const sysfs::Path device = sysfs::pci_device(gpu.device_pci(), root);
  std::error_code ignored;
  if (!exists(device, ignored)) return std::nullopt;
  if (!exists(symlink_status(device / "iommu_group", ignored))) return "off";
  return read_text(device / "iommu_group/type");
}

std::optional<uint64_t> numa_balancing(const sysfs::Path& root) {
  const sysfs::Path folder = root / "proc/sys/kernel";
  std::error_code ignored;
  if (exists(folder, ignored) && !exists(folder / "numa_balancing", ignored)) return 0;
  return read_number(folder / "numa_balancing");
}

}  // namespace gpuqual
