#include "core/model/gpu.hpp"

#include <algorithm>

#include "core/base/json.hpp"
#include "core/model/pci_address.hpp"

namespace gpuqual {

std::string Gpu::device_pci() const {
  return partition == 0 || pci.empty() ? pci : first_function(pci);
}

std::optional<int> partitions_in_mode(const std::string& mode, int device_xcds) {
  const std::map<std::string, int> partitions = {
      {"SPX", 1}, {"DPX", 2}, {"TPX", 3}, {"QPX", 4}, {"CPX", device_xcds}};
  const auto found = partitions.find(mode);
  return found == partitions.end() ? std::nullopt : std::optional(found->second);
}

std::string runtime_names(const Gpu& gpu) {
  if (!gpu.hip_index) return "";
  return "HIP " + std::to_string(*gpu.hip_index) + ", renderD" + std::to_string(gpu.render_minor);
}

bool is_first_listed(const Gpu& gpu, const std::vector<Gpu>& all) {
  const auto first = std::ranges::find(all, gpu.device_pci(), &Gpu::device_pci);
  return first == all.end() || first->pci == gpu.pci;
}

GPUQUAL_JSON_FIELDS(SkuFacts, dies, xcds, shares_host_memory)
GPUQUAL_JSON_FIELDS(Gpu, index, pci, sku, gfx, compute_units, xcds, name, package, device_id,
                    revision, unique_id, memory_bytes, max_clock_mhz, memory_clock_mhz,
                    memory_bus_bits, firmware, numa_node, pcie_gbs, xgmi_gbs, hive_id, host_atomics,
                    bar_bytes, derived_profile, virtual_function, partition, compute_partition,
                    memory_partition, kfd_node, kfd_id, render_minor, sku_facts, hip_index,
                    power_cap_w, default_power_cap_w, performance_level, serial, part_number, slot)

}  // namespace gpuqual
