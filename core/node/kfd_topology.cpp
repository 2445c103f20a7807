#include "core/node/kfd_topology.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "core/base/text.hpp"
#include "core/model/pci_address.hpp"

namespace gpuqual {
namespace {

// Keys come and go between drivers; one that is absent reads as zero.
using Properties = std::map<std::string, uint64_t>;

Properties read_properties(const sysfs::Path& file) {
  Properties properties;
  for (const std::string& line : split(read_text(file).value_or(""), "\r\n")) {
    const std::vector<std::string> words = split(line, " ");
    if (words.size() == 2) properties[words[0]] = parse_number(words[1]).value_or(0);
  }
  return properties;
}

// Decimal, two digits a part: 90010 is gfx90a.
std::string gfx_name(uint64_t version) {
  if (version == 0) return "";
  return fmt::format("gfx{}{:x}{:x}", version / 10000, version / 100 % 100, version % 100);
}

// By node number.
using KfdNodes = std::map<std::string, Properties>;

std::string address_of(Properties& node) {
  return pci_address(node["domain"], node["location_id"]);
}

// Peers that are reached through a CPU stand in p2p_links, which gives no rate for them.
void read_links(const sysfs::Path& folder, KfdNodes& nodes, KfdGpu& listed, KfdTopology& topology) {
  constexpr uint64_t kXgmiLink = 11;
  constexpr uint64_t kWeightOfXgmiHop = 15;
  constexpr uint64_t kNoAtomicsFlags = 4 | 8;
  Gpu& gpu = listed.gpu;
  bool has_host = false;
  for (const sysfs::Path& entry : list_folder(folder / "io_links")) {
    Properties link = read_properties(entry / "properties");
    const auto other_end = nodes.find(std::to_string(link["node_to"]));
    if (link["type"] == 0 || other_end == nodes.end()) continue;
    const bool is_xgmi = link["type"] == kXgmiLink;
    const double gbs = static_cast<double>(link["max_bandwidth"]) / 1000;
    if (other_end->second["cpu_cores_count"] > 0) {
      if (std::exchange(has_host, true)) continue;
      listed.host_link = {is_xgmi, (link["flags"] & kNoAtomicsFlags) == 0};
      // Old drivers set no flag at all, not even the one for an enabled link.
      if (link["flags"] != 0) gpu.host_atomics = listed.host_link.has_atomics;
      (is_xgmi ? gpu.xgmi_gbs[kHostEnd] : gpu.pcie_gbs) = gbs;
    } else if (is_xgmi) {
      const std::string peer = first_function(address_of(other_end->second));
      if (peer != first_function(gpu.pci)) gpu.xgmi_gbs[peer] = gbs;
      // Partitions have a fixed weight that is no multiple of a hop's.
      if (link["weight"] > kWeightOfXgmiHop && link["weight"] % kWeightOfXgmiHop == 0) {
        topology.routed.emplace(gpu.pci, peer);
      }
    }
  }
}

// The partitions of a device have its links, and 64 of them list these in 4,000 files.
bool take_links_of_partition(const KfdGpu& from, KfdGpu& to) {
  if (first_function(from.gpu.pci) != first_function(to.gpu.pci) || to.gpu.hive_id.empty() ||
      from.gpu.hive_id != to.gpu.hive_id) {
    return false;
  }
  to.host_link = from.host_link;
  to.gpu.host_atomics = from.gpu.host_atomics;
  to.gpu.pcie_gbs = from.gpu.pcie_gbs;
  to.gpu.xgmi_gbs = from.gpu.xgmi_gbs;
  return true;
}

KfdGpu read_kfd_gpu(const sysfs::Path& folder, Properties node) {
  Properties memory = read_properties(folder / "mem_banks/0/properties");
  Gpu gpu;
  gpu.pci = address_of(node);
  gpu.gfx = gfx_name(node["gfx_target_version"]);
  gpu.compute_units = node["simd_count"] / std::max<uint64_t>(node["simd_per_cu"], 1);
  gpu.xcds = std::max<uint64_t>(node["num_xcc"], 1);
  gpu.device_id = node["device_id"];
  if (node["unique_id"] != 0) gpu.unique_id = fmt::format("{:016x}", node["unique_id"]);
  gpu.memory_bytes = std::max(memory["size_in_bytes"], node["local_mem_size"]);
  gpu.max_clock_mhz = node["max_engine_clk_fcompute"];
  gpu.memory_clock_mhz = memory["mem_clk_max"];
  gpu.memory_bus_bits = memory["width"];
  for (const auto& [name, key] : {std::pair{"mec", "fw_version"}, {"sdma", "sdma_fw_version"}}) {
    if (node.contains(key)) gpu.firmware[name] = std::to_string(node[key]);
  }
  if (node["hive_id"] != 0) gpu.hive_id = fmt::format("{:016x}", node["hive_id"]);
  gpu.kfd_node = parse_number(folder.filename().string()).value_or(0);
  gpu.kfd_id = read_number(folder / "gpu_id").value_or(0);
  gpu.render_minor = node["drm_render_minor"];
  return {gpu};
}

}  // namespace

KfdTopology read_kfd_topology(const sysfs::Path& nodes) {
  KfdTopology topology;
  KfdNodes visible;
  for (const sysfs::Path& folder : list_folder(nodes)) {
    Properties node = read_properties(folder / "properties");
    if (node.empty()) {
      ++topology.hidden_nodes;
    } else {
      visible[folder.filename()] = std::move(node);
    }
  }
  for (auto& [number, node] : visible) {
    if (node["simd_count"] == 0) continue;
    topology.gpus.push_back(read_kfd_gpu(nodes / number, node));
  }
  std::ranges::sort(topology.gpus,
                    [](const KfdGpu& a, const KfdGpu& b) { return a.gpu.pci < b.gpu.pci; });
  const KfdGpu* previous = nullptr;
  for (KfdGpu& listed : topology.gpus) {
    if (previous == nullptr || !take_links_of_partition(*previous, listed)) {
      read_links(nodes / std::to_string(listed.gpu.kfd_node), visible, listed, topology);
    }
    previous = &listed;
  }
  return topology;
}

}  // namespace gpuqual
