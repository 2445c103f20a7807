// What goes from a node's files when a device leaves the PCI bus.
#include <fmt/format.h>

#include <filesystem>
#include <optional>
#include <string>
#include <system_error>

#include "emulator/sysfs/tree.hpp"

namespace gpuqual::vnode {
namespace {

namespace fs = std::filesystem;

// A test may have taken the file away already.
void remove_with_target(const fs::path& link) {
  std::error_code missing;
  const fs::path target = fs::canonical(link, missing);
  fs::remove(link);
  if (!missing) fs::remove_all(target);
}

void remove_dangling_links(const fs::path& folder) {
  std::error_code missing;
  for (const fs::directory_entry& entry : fs::directory_iterator(folder, missing)) {
    if (!fs::exists(entry.path())) fs::remove(entry.path());
  }
}

void remove_drm_nodes(const fs::path& root, int first_card, int cards) {
  for (int card = first_card; card < first_card + cards; ++card) {
    for (const std::string& name :
         {fmt::format("card{}", card), fmt::format("renderD{}", kFirstRenderMinor + card)}) {
      fs::remove(root / "dev/dri" / name);
      remove_with_target(root / "sys/class/drm" / name);
    }
  }
}

// Written aside first, since this takes far longer than it takes the driver.
void renew_kfd_topology(const fs::path& root, const NodeConfig& config) {
  const fs::path topology = root / (kKfdDirectory + 1) / "topology";
  write_kfd_topology(Folder(root / "topology.new"), config);
  fs::rename(topology, root / "topology.old");
  fs::rename(root / "topology.new", topology);
  fs::remove_all(root / "topology.old");
}

}  // namespace

void remove_device_files(const std::string& directory, const NodeConfig& config, int gpu) {
  const fs::path root = directory;
  if (const std::optional<int> card = config.card(gpu)) {
    renew_kfd_topology(root, config);
    remove_drm_nodes(root, *card, config.cards_of_device(gpu));
  }
  for (const PciAddress& function : {config.pci(gpu), config.root_port(gpu)}) {
    remove_with_target(root / "sys/bus/pci/devices" / function.text());
  }
  fs::remove_all(root / "sys/kernel/iommu_groups" / std::to_string(gpu / config.partitions));
  for (const char* links :
       {"sys/bus/pci/devices", "sys/bus/pci/drivers/amdgpu", "sys/class/hwmon", "sys/dev/char"}) {
    remove_dangling_links(root / links);
  }
  write_empty_slot(Folder(root), config, gpu);
}

}  // namespace gpuqual::vnode
