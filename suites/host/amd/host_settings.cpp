#include "suites/host/amd/host_settings.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "core/base/text.hpp"
#include "core/node/driver_version.hpp"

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

using Mistakes = std::vector<std::string>;

// KFD's num_cp_queues on every Instinct GPU so far.
constexpr uint64_t kHardwareQueueSlots = 24;

// HSA_OVERRIDE_GFX_VERSION_n overrides one GPU, and so may be right for any of them.
void find_overrides(const TextMap& environment, const std::vector<Gpu>& gpus, Mistakes& mistakes) {
  constexpr std::string_view kOverride = "HSA_OVERRIDE_GFX_VERSION";
  for (const auto& [name, value] : environment) {
    if (!name.starts_with(kOverride)) continue;
    const auto version = parse_version(value);
    if (!version) {
      mistakes.push_back(fmt::format("{}={} is not a version", name, value));
      continue;
    }
    const std::string gfx =
        fmt::format("gfx{}{:x}{:x}", (*version)[0], (*version)[1], (*version)[2]);
    const auto is_other = [&](const Gpu& gpu) { return gpu.gfx != gfx; };
    const auto other = std::ranges::find_if(gpus, is_other);
    if (other == gpus.end()) continue;
    if (name != kOverride && !std::ranges::all_of(gpus, is_other)) continue;
    mistakes.push_back(fmt::format("{}={} makes programs run {} code on GPU {}, which is {}", name,
                                   value, gfx, other->index, other->gfx));
  }
}

// A runtime takes entries up to the first that names none of the GPUs offered to it.
size_t entries_taken(const std::vector<std::string>& entries, size_t offered) {
  const auto names_none = [&](const std::string& entry) {
    return !entry.starts_with("GPU-") && parse_number(entry).value_or(offered) >= offered;
  };
  return std::ranges::find_if(entries, names_none) - entries.begin();
}

void find_bad_masks(const TextMap& environment, size_t gpu_count, Mistakes& mistakes) {
  std::string offer = fmt::format("this process has {}", counted(gpu_count, "GPU"));
  const auto judge = [&](const std::string& name) {
    const std::vector<std::string> entries = split(environment.at(name), ", ");
    const size_t taken = entries_taken(entries, gpu_count);
    if (taken == 0 || taken < entries.size()) {
      mistakes.push_back(fmt::format("{}={} leaves programs {}: {}, counted from 0", name,
                                     environment.at(name), counted(taken, "GPU"), offer));
    }
    return taken;
  };
  const auto has_text = [&](const char* name) {
    return environment.contains(name) && !environment.at(name).empty();
  };
  const bool stacked = environment.contains("ROCR_VISIBLE_DEVICES");
  if (stacked) {
    gpu_count = judge("ROCR_VISIBLE_DEVICES");
    offer = fmt::format("it chooses among the {} that ROCR_VISIBLE_DEVICES={} leaves",
                        counted(gpu_count, "GPU"), environment.at("ROCR_VISIBLE_DEVICES"));
    if (gpu_count == 0) return;
  }
  // HIP reads CUDA's mask only for want of its own. The third is OpenCL's.
  if (has_text("HIP_VISIBLE_DEVICES")) {
    judge("HIP_VISIBLE_DEVICES");
  } else if (has_text("CUDA_VISIBLE_DEVICES")) {
    judge("CUDA_VISIBLE_DEVICES");
  }
  if (has_text("GPU_DEVICE_ORDINAL")) judge("GPU_DEVICE_ORDINAL");
}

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

std::optional<TextMap> starting_environment(const sysfs::Path& root) {
  const auto text = read_text(root / "proc/self/environ");
  if (!text) return std::nullopt;
  TextMap environment;
  for (const std::string& entry : split(*text, std::string_view("\0", 1))) {
    const size_t equals = entry.find('=');
    if (equals == std::string::npos) continue;
    environment.emplace(entry.substr(0, equals), entry.substr(equals + 1));
  }
  return environment;
}

Mistakes environment_mistakes(const TextMap& environment, const std::vector<Gpu>& gpus) {
  Mistakes mistakes;
  find_overrides(environment, gpus, mistakes);
  find_bad_masks(environment, gpus.size(), mistakes);
  for (const auto& [name, value] : environment) {
    if ((name == "HSA_CU_MASK" || name == "ROC_GLOBAL_CU_MASK") && !value.empty()) {
      mistakes.push_back(fmt::format("{}={} keeps programs off some compute units", name, value));
    }
    if ((name == "HIP_LAUNCH_BLOCKING" || name == "AMD_SERIALIZE_KERNEL" ||
         name == "AMD_SERIALIZE_COPY") &&
        parse_number(value).value_or(0) != 0) {
      mistakes.push_back(fmt::format(
          "{}={} makes programs wait for each command, which lowers the rates measured here too",
          name, value));
    }
    if (name == "GPU_MAX_HW_QUEUES" && parse_number(value) > kHardwareQueueSlots) {
      mistakes.push_back(fmt::format("{}={} is more than a GPU's {} hardware queues", name, value,
                                     kHardwareQueueSlots));
    }
  }
  return mistakes;
}

}  // namespace gpuqual
