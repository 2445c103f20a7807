#include "core/node/partitions.hpp"

#include <algorithm>

#include "core/base/text.hpp"
#include "core/model/pci_address.hpp"

namespace gpuqual {

std::string read_partition_mode(const sysfs::Path& device, const std::string& kind) {
  const std::string mode = read_text(device / ("current_" + kind + "_partition")).value_or("");
  return mode == "UNKNOWN" ? "" : mode;
}

int partitions_due(const Gpu& gpu, const std::vector<Gpu>& all) {
  if (gpu.virtual_function) return 1;
  if (gpu.sku_facts && gpu.device_xcds() > 1) return std::max(gpu.device_xcds() / gpu.xcds, 1);
  // Without a profile, only its like can tell how many XCDs it has.
  int most = 1;
  for (const Gpu& other : all) {
    if (other.device_id == gpu.device_id) most = std::max(most, other.partition + 1);
  }
  return partitions_in_mode(gpu.compute_partition, most).value_or(1);
}

std::optional<int> find_in_runtime(const Gpu& gpu, const std::vector<std::string>& addresses,
                                   const std::vector<Gpu>& exposed) {
  const std::string slot = first_function(gpu.pci);
  std::vector<int> devices;
  for (size_t device = 0; device < addresses.size(); ++device) {
    const std::string& address = addresses[device];
    if (address == gpu.pci && address != slot) return device;
    if (address == slot) devices.push_back(static_cast<int>(device));
  }
  std::vector<std::string> in_slot;
  for (const Gpu& other : exposed) {
    if (first_function(other.pci) == slot) in_slot.push_back(other.pci);
  }
  const auto rank = std::ranges::find(in_slot, gpu.pci);
  if (rank != in_slot.end() && devices.size() == in_slot.size()) {
    return devices[rank - in_slot.begin()];
  }
  if (gpu.pci == slot && devices.size() == 1) return devices.front();
  return std::nullopt;
}

uint64_t own_memory_bytes(const Gpu& gpu, const sysfs::Path& root) {
  if (!gpu.is_partition()) return gpu.memory_bytes;
  const sysfs::Path device = sysfs::pci_device(gpu.device_pci(), root);
  if (read_text(device / "compute_partition_mem_alloc_mode") != "ALL") return gpu.memory_bytes;
  const uint64_t partitions =
      partitions_in_mode(gpu.compute_partition, gpu.device_xcds()).value_or(1);
  const uint64_t pools = gpu.memory_partition.starts_with("NPS")
                             ? parse_number(gpu.memory_partition.substr(3)).value_or(1)
                             : 1;
  return gpu.memory_bytes / std::max<uint64_t>(partitions / std::max<uint64_t>(pools, 1), 1);
}

}  // namespace gpuqual
