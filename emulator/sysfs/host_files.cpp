// The kernel's command line and settings, and the amdgpu module.
#include <fmt/format.h>

#include "emulator/sysfs/tree.hpp"

namespace gpuqual::vnode {
namespace {

std::string kernel_command_line(const NodeConfig& config) {
  std::string line = "BOOT_IMAGE=/vmlinuz root=/dev/sda2 ro";
  if (config.has(FaultKind::kIommuOff)) {
    line += " amd_iommu=off";
  } else if (!config.has(FaultKind::kIommuTranslated)) {
    line += " iommu=pt";
  }
  for (const ParameterType& type : parameter_types()) {
    if (!config.parameters.is_set(type.name)) continue;
    line += fmt::format(" amdgpu.{}={}", type.name, type.show(config.parameters[type.name]));
  }
  return line;
}

void write_module(const Folder& root, const NodeConfig& config) {
  const Folder module = root / "sys/module/amdgpu";
  module.put("initstate", "live");
  if (config.driver_version.front() != 0) module.put("version", config.driver_version.data());
  module.put("refcnt", 0);
  module / "holders";
  const Folder parameters = module / "parameters";
  for (const ParameterType& type : parameter_types()) {
    // The driver itself turns page retirement off on an MI300A.
    const bool zeroed = type.name == "bad_page_threshold" && config.sku().shares_host_memory;
    parameters.put(type.name, type.show(zeroed ? 0 : config.parameters[type.name]));
  }
  (root / "sys/bus/pci/drivers/amdgpu").link("module", module);
}

}  // namespace

void write_host_files(const Folder& root, const NodeConfig& config) {
  const bool loaded = !config.has(FaultKind::kNoDriver);
  const Folder proc = root / "proc";
  proc.put("modules", loaded ? "amdgpu 15138816 0 - Live 0x0000000000000000"
                             : "loop 32768 0 - Live 0x0000000000000000");
  proc.put("cmdline", kernel_command_line(config));
  (proc / "sys/kernel").put("numa_balancing", config.has(FaultKind::kNumaBalancing) ? "1" : "0");
  root / "sys/kernel/iommu_groups";
  const Folder iommus = root / "sys/class/iommu";
  if (!config.has(FaultKind::kIommuOff)) iommus / "ivhd0";
  if (loaded) write_module(root, config);
}

}  // namespace gpuqual::vnode
