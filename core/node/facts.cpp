#include "core/node/facts.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "core/base/text.hpp"
#include "core/node/pcie.hpp"

namespace gpuqual {
namespace {

constexpr const char* kNotKnown = "unknown";

std::string profile_text(const Gpu& gpu, const Profiles& profiles) {
  return fmt::format("device {:#06x}, revision {:#04x}{}; {}", gpu.device_id, gpu.revision,
                     gpu.virtual_function ? ", a virtual function" : "",
                     gpu.derived_profile ? "derived: " + describe_derived_profile(gpu)
                                         : "from " + profile_of(gpu, profiles).source);
}

std::string partition_text(const Gpu& gpu) {
  return fmt::format("{} of {} in {}", gpu.partition, gpu.device_pci(),
                     trimmed(gpu.compute_partition + " " + gpu.memory_partition));
}

std::string pcie_text(const PciePath& path) {
  std::vector<std::string> hops;
  for (const PcieLink& link : path.links) {
    hops.push_back(fmt::format("{} to {} {}", link.upper, link.lower,
                               link.current ? describe(*link.current) : kNotKnown));
    if (link.allowed && link.allowed != link.current)
      hops.back() += " of " + describe(*link.allowed);
  }
  return hops.empty() ? path.why_none : join(hops);
}

std::string xgmi_text(const Gpu& gpu, const Inventory& node) {
  std::vector<std::string> peers;
  for (const auto& [end, gbs] : gpu.xgmi_gbs) {
    const auto peer = std::ranges::find(node.gpus, end, &Gpu::device_pci);
    peers.push_back(peer == node.gpus.end() ? end : fmt::format("GPU {}", peer->index));
    if (gbs > 0) peers.back() += fmt::format(" {:g} GB/s", gbs);
  }
  if (!gpu.hive_id.empty())
    return fmt::format("hive {}: {}", gpu.hive_id, peers.empty() ? "no peer" : join(peers));
  return peers.empty() ? "none" : join(peers);
}

std::string host_text(const Gpu& gpu) {
  const char* atomics = gpu.host_atomics == true ? "yes" : "no";
  return fmt::format("NUMA node {}, BAR {}, atomics {}",
                     gpu.numa_node >= 0 ? std::to_string(gpu.numa_node) : kNotKnown,
                     gpu.bar_bytes ? fmt::format("{} MiB", *gpu.bar_bytes >> 20) : kNotKnown,
                     gpu.host_atomics ? atomics : kNotKnown);
}

}  // namespace

Facts facts_of(const Gpu& gpu, const Inventory& node, const Profiles& profiles,
               const sysfs::Path& root) {
  if (!gpu.is_amd()) return {};
  Facts facts;
  if (!gpu.compute_partition.empty()) facts.emplace_back("partition", partition_text(gpu));
  if (!is_first_listed(gpu, node.gpus)) return facts;
  facts.emplace_back("profile", profile_text(gpu, profiles));
  if (gpu.dies() > 1) facts.emplace_back("package", gpu.package);
  facts.emplace_back("PCIe", pcie_text(read_pcie_path(gpu, root)));
  facts.emplace_back("xGMI", xgmi_text(gpu, node));
  facts.emplace_back("host", host_text(gpu));
  return facts;
}

}  // namespace gpuqual
