#include "core/node/amd_inventory.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "core/base/text.hpp"
#include "core/node/device_access.hpp"
#include "core/node/identity.hpp"
#include "core/node/kfd_topology.hpp"
#include "core/node/partitions.hpp"
#include "core/node/pcie.hpp"
#include "core/profiles/architecture.hpp"

namespace gpuqual {
namespace {

using sysfs::Path;

// Partitions after the first borrow function numbers that do not exist on the bus.
int partition_of(const Gpu& gpu, const Path& root) {
  std::error_code ignored;
  return exists(sysfs::pci_device(gpu.pci, root), ignored) ? 0 : gpu.pci.back() - '0';
}

void read_firmware(Gpu& gpu, const Path& device) {
  if (const auto vbios = read_text(device / "vbios_version")) gpu.firmware["vbios"] = *vbios;
  for (const std::string part : {"rlc", "smc", "sos", "ta_ras", "ta_xgmi"}) {
    const auto version = read_number(device / "fw_version" / (part + "_fw_version"));
    if (version > 0U) gpu.firmware[part] = fmt::format("{:#010x}", *version);
  }
}

std::optional<uint64_t> read_bar_bytes(const Path& device) {
  if (const auto visible = read_number(device / "mem_info_vis_vram_total")) return visible;
  // Older drivers lack that file. The first resource is the window on memory: start, end, flags.
  const auto words = split(read_text(device / "resource").value_or(""), " \n");
  if (words.size() < 2) return std::nullopt;
  const auto start = parse_number(words[0]);
  const auto end = parse_number(words[1]);
  return start && end > start ? std::optional(*end - *start + 1) : std::nullopt;
}

void describe_from_bus(Gpu& gpu, const Path& root) {
  gpu.partition = partition_of(gpu, root);
  gpu.package = gpu.device_pci();
  const Path device = sysfs::pci_device(gpu.device_pci(), root);
  gpu.revision = read_number(device / "revision").value_or(0);
  gpu.numa_node = numa_node_of(gpu.device_pci(), root);
  gpu.name = read_text(device / "product_name").value_or("");
  gpu.bar_bytes = read_bar_bytes(device);
  gpu.compute_partition = read_partition_mode(device, "compute");
  gpu.memory_partition = read_partition_mode(device, "memory");
  gpu.virtual_function = is_virtual_function(device);
  read_firmware(gpu, device);
}

// More links join the dies of an MI250 than any two packages.
const Gpu* die_by_links(const Gpu& die, const std::vector<Gpu*>& dies) {
  constexpr double kMostBetweenPackagesGbs = 100;
  for (const Gpu* other : dies) {
    const auto link = die.xgmi_gbs.find(other->pci);
    if (link != die.xgmi_gbs.end() && link->second > kMostBetweenPackagesGbs) return other;
  }
  return nullptr;
}

// Where the links do not tell, the two dies are neighbours in PCI order.
void pair_dies(Inventory& inventory) {
  std::vector<Gpu*> dies;
  for (Gpu& gpu : inventory.gpus) {
    if (gpu.dies() == 2) dies.push_back(&gpu);
  }
  for (size_t i = 0; i < dies.size(); ++i) {
    Gpu& die = *dies[i];
    const auto absent_before = std::ranges::count_if(
        inventory.absent, [&](const AbsentGpu& gpu) { return gpu.index < die.index; });
    if (const Gpu* other = die_by_links(die, dies)) {
      die.package = std::min(die.pci, other->pci);
    } else if (i > 0 && (i + absent_before) % 2 == 1 && dies[i - 1]->index == die.index - 1 &&
               die_by_links(*dies[i - 1], dies) == nullptr) {
      die.package = dies[i - 1]->pci;
    }
  }
}

void read_software(Inventory& inventory, const Path& root) {
  const Path module = root / "sys/module/amdgpu";
  const auto kernel = read_text(root / "proc/sys/kernel/osrelease");
  if (kernel) inventory.versions["kernel"] = *kernel;
  // Only AMD's own build of the driver has a version.
  if (const auto version = read_text(module / "version")) {
    inventory.versions["amdgpu"] = *version;
  }
  if (const auto rocm = read_rocm_version(root)) inventory.versions["rocm"] = *rocm;
  for (const Path& parameter : list_folder(module / "parameters")) {
    if (const auto value = read_text(parameter)) {
      inventory.amdgpu_parameters[parameter.filename()] = *value;
    }
  }
}

// A new Instinct is an accelerator on the bus, and a site's profile asks for a GPU to be tested.
bool is_radeon_or_integrated(const Gpu& gpu, const Path& root) {
  constexpr uint64_t kDisplayClass = 0x03;
  const auto pci_class = read_number(sysfs::pci_device(gpu.device_pci(), root) / "class");
  return gpu.sku == kUnknownSku && !gpu.gfx.empty() && !is_known_target(gpu.gfx) &&
         pci_class.value_or(0) >> 16 == kDisplayClass;
}

auto why_unopenable(const Gpu& gpu, const Path& root) {
  const auto problem = why_no_access("/dev/kfd", root);
  return problem ? problem
                 : why_no_access(fmt::format("/dev/dri/renderD{}", gpu.render_minor), root);
}

// HIP numbers the GPUs that the process can open, in KFD's order.
void number_as_hip_does(KfdTopology& kfd, const Path& root) {
  std::map<int, Gpu*> by_node;
  for (KfdGpu& listed : kfd.gpus) {
    if (!why_unopenable(listed.gpu, root)) by_node[listed.gpu.kfd_node] = &listed.gpu;
  }
  int next = 0;
  for (const auto& [node, gpu] : by_node) gpu->hip_index = next++;
}

std::string explain_no_gpus(const Inventory& inventory, const Path& root) {
  if (inventory.has_only_unsupported())
    return join(texts_of(inventory.unsupported, describe_unsupported), "; ");
  std::error_code ignored;
  if (!exists(root / "sys/class/kfd/kfd", ignored)) {
    return "no driver: amdgpu is not loaded (there is no /sys/class/kfd)";
  }
  if (const auto problem = why_no_access("/dev/kfd", root)) return problem->message;
  if (inventory.absent.empty()) return "no device: the driver is loaded, but lists no GPU";
  return "no device that can be used: " + inventory.absent.front().describe();
}

}  // namespace

Inventory read_amd_inventory(const Profiles& profiles, const Path& root) {
  KfdTopology kfd = read_kfd_topology(root / kKfdNodes);
  for (KfdGpu& listed : kfd.gpus) {
    describe_from_bus(listed.gpu, root);
    apply_profile(listed.gpu, profiles);
    read_card_identity(listed.gpu, root);
  }
  number_as_hip_does(kfd, root);

  Inventory inventory;
  const auto is_left_out = [&](const KfdGpu& listed) {
    return is_radeon_or_integrated(listed.gpu, root);
  };
  for (const KfdGpu& listed : kfd.gpus) {
    if (is_left_out(listed)) inventory.unsupported.push_back(listed.gpu);
  }
  std::erase_if(kfd.gpus, is_left_out);
  inventory.absent = find_absent_gpus(kfd, profiles, root);
  for (const auto& [gpu, host_link] : kfd.gpus) {
    if (const auto problem = why_unopenable(gpu, root)) {
      inventory.absent.push_back({.pci = gpu.pci,
                                  .withheld = true,
                                  .reason = "cannot be opened: " + problem->message,
                                  .is_locked = !problem->on_purpose});
    } else {
      inventory.gpus.push_back(gpu);
    }
  }
  inventory.number_gpus();
  pair_dies(inventory);
  read_software(inventory, root);
  if (inventory.gpus.empty()) inventory.why_no_gpus = explain_no_gpus(inventory, root);
  return inventory;
}

}  // namespace gpuqual
