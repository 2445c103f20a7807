#include "monitor/sources/amd/smi.hpp"

#include "core/model/pci_address.hpp"
#include "core/node/sysfs.hpp"

namespace gpuqual::monitor {
namespace {

// The partition is in bits 31:28 or in the function bits, by version; KFD has it in the latter.
std::string address_of(uint64_t id) {
  return pci_address(id >> 32, (id & 0xffff) | (id >> 28 & 7));
}

const std::map<std::string, uint32_t>& smi_indices() {
  static const auto indices = [] {
    std::map<std::string, uint32_t> found;
    uint32_t count = 0;
    if (start_smi()) rsmi_num_monitor_devices(&count);
    for (uint32_t index = 0; index < count; ++index) {
      uint64_t id = 0;
      if (rsmi_dev_pci_id_get(index, &id) == RSMI_STATUS_SUCCESS) {
        found.emplace(address_of(id), index);
      }
    }
    return found;
  }();
  return indices;
}

}  // namespace

bool start_smi() {
  static const rsmi_status_t status = rsmi_init(0);
  return status == RSMI_STATUS_SUCCESS;
}

std::optional<uint32_t> smi_index(const Gpu& gpu) {
  // Asked about a device without hwmon, as a virtual function can be, rocm-smi 5 aborts.
  if (list_folder(sysfs::pci_device(gpu.pci) / "hwmon").empty()) return std::nullopt;
  const auto found = smi_indices().find(gpu.pci);
  return found == smi_indices().end() ? std::nullopt : std::optional(found->second);
}

}  // namespace gpuqual::monitor
