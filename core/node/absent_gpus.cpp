// The GPUs and partitions that the PCI bus promises and KFD does not list.
#include <fmt/format.h>

#include <algorithm>

#include "core/base/lists.hpp"
#include "core/node/amd_inventory.hpp"
#include "core/node/partitions.hpp"
#include "core/node/pcie.hpp"

namespace gpuqual {
namespace {

struct Gap {
  AbsentGpu gpu;
  bool may_be_hidden = false;  // amdgpu has the device, so KFD may list it for other processes
};

// An old Radeon that drives the console is not a lost GPU.
bool is_meant_for_compute(const sysfs::Path& device, int device_id, const std::vector<Gpu>& listed,
                          const Profiles& profiles) {
  constexpr uint64_t kAcceleratorClass = 0x120000;
  return is_known_device(device_id, profiles) ||
         std::ranges::count(listed, device_id, &Gpu::device_id) > 0 ||
         read_number(device / "class") == kAcceleratorClass;
}

// A device that the driver has not taken shows no mode, and would have had that of its like.
int numbers_kept(const sysfs::Path& device, int device_id, const std::vector<Gpu>& listed,
                 const Profiles& profiles) {
  const auto like = std::ranges::find(listed, device_id, &Gpu::device_id);
  const int of_like = like == listed.end() ? 1 : partitions_due(*like, listed);
  const Profile* profile = identify({.device_id = device_id}, profiles);
  if (profile == nullptr) return of_like;
  return partitions_in_mode(read_partition_mode(device, "compute"), profile->xcds)
      .value_or(of_like);
}

Gap explain_absence(const sysfs::Path& device) {
  const std::string pci = device.filename();
  std::error_code unbound;
  const std::string driver = read_symlink(device / "driver", unbound).filename();
  if (unbound && is_virtual_function(device)) {
    return {{0, pci, true, "is a virtual function that waits for a guest"}};
  }
  if (unbound) return {{0, pci, false, "is on the PCI bus, but amdgpu has not taken it"}};
  if (driver != "amdgpu") return {{0, pci, true, "belongs to the driver " + driver}};
  return {{0, pci, false, "is on the PCI bus, but absent from KFD"}, true};
}

void add_absent_devices(std::vector<Gap>& gaps, const std::vector<Gpu>& listed,
                        const Profiles& profiles, const sysfs::Path& root) {
  constexpr uint64_t kAmdGpuVendor = 0x1002;
  for (const sysfs::Path& device : list_folder(root / "sys/bus/pci/devices")) {
    if (read_number(device / "vendor") != kAmdGpuVendor ||
        std::ranges::count(listed, device.filename().string(), &Gpu::device_pci) > 0) {
      continue;
    }
    const auto device_id = static_cast<int>(read_number(device / "device").value_or(0));
    if (!is_meant_for_compute(device, device_id, listed, profiles)) continue;
    gaps.push_back(explain_absence(device));
    gaps.back().gpu.numbers = numbers_kept(device, device_id, listed, profiles);
    gaps.back().gpu.is_for_guest = gaps.back().gpu.withheld && is_virtual_function(device);
  }
}

void add_absent_partitions(std::vector<Gap>& gaps, const std::vector<Gpu>& listed) {
  for (const Gpu& gpu : listed) {
    if (!is_first_listed(gpu, listed)) continue;
    const int due = partitions_due(gpu, listed);
    if (due == 1) continue;
    for (int partition = 0; partition < due; ++partition) {
      const std::string pci = gpu.pci.substr(0, gpu.pci.size() - 1) + std::to_string(partition);
      if (std::ranges::count(listed, pci, &Gpu::pci) > 0) continue;
      const std::string reason =
          fmt::format("is absent from KFD: it is partition {} of the {} that {} has in {}",
                      partition, due, gpu.device_pci(), gpu.compute_partition);
      gaps.push_back({{0, pci, false, reason, true}, true});
    }
  }
}

}  // namespace

std::vector<AbsentGpu> find_absent_gpus(const KfdTopology& kfd, const Profiles& profiles,
                                        const sysfs::Path& root) {
  const auto listed = list_of<Gpu>(kfd.gpus, &KfdGpu::gpu);
  std::vector<Gap> gaps;
  add_absent_devices(gaps, listed, profiles, root);
  add_absent_partitions(gaps, listed);
  std::ranges::sort(gaps, {}, [](const Gap& gap) { return gap.gpu.pci; });

  // A hidden node does not say which GPU it is. The driver runs out of DRM nodes at the end.
  int hidden = kfd.hidden_nodes;
  std::vector<AbsentGpu> absent;
  for (Gap& gap : gaps) {
    if (gap.may_be_hidden && hidden > 0) {
      hidden -= gap.gpu.numbers;
      gap.gpu.withheld = true;
      gap.gpu.reason = "is hidden from this process by its device cgroup";
    }
    absent.push_back(gap.gpu);
  }
  return absent;
}

}  // namespace gpuqual
