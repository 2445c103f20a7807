// What the platform has given each GPU: address space, atomics and a place near memory.
#include <fmt/format.h>

#include <algorithm>

#include "core/node/numa.hpp"
#include "core/node/pcie.hpp"
#include "suites/inventory/audit.hpp"

namespace gpuqual {
namespace {

// `list` is online, has_cpu or has_memory, which are written like lists of CPUs.
std::optional<cpu_set_t> numa_nodes(const char* list, const sysfs::Path& root) {
  const auto text = read_text(root / "sys/devices/system/node" / list);
  return text ? std::optional(parse_cpu_list(*text)) : std::nullopt;
}

}  // namespace

Audit audit_bars(const Inventory& node, const sysfs::Path& root) {
  constexpr double kLeastShare = 0.99;
  constexpr uint64_t kMib = 1 << 20;
  Audit audit;
  for (const Gpu& gpu : node.gpus) {
    if (!is_first_listed(gpu, node.gpus)) continue;
    // KFD gives a partition's share, and the BAR must span the whole device's.
    const uint64_t memory =
        read_number(sysfs::pci_device(gpu.device_pci(), root) / "mem_info_vram_total")
            .value_or(gpu.memory_bytes);
    if (is_on_host_fabric(gpu)) {
      audit.leave_out(gpu, kOnHostFabric);
    } else if (!gpu.bar_bytes || memory == 0) {
      audit.unread[gpu.device_pci()] = "the size of its BAR or its memory cannot be read";
    } else {
      audit.judge(gpu);
      if (*gpu.bar_bytes >= kLeastShare * memory) continue;
      audit.warn(gpu, fmt::format("shows only {} of its {} MiB through its BAR",
                                  *gpu.bar_bytes / kMib, memory / kMib));
    }
  }
  return audit;
}

Audit audit_pcie_atomics(const Inventory& node) {
  // Most kernels run without them, so a platform that has none anywhere is usable.
  const auto has_them = [](const Gpu& gpu) { return gpu.host_atomics == true; };
  Audit audit;
  for (const std::vector<Gpu>& group : devices_by_model(node.gpus)) {
    const bool others_have_them = std::ranges::any_of(group, has_them);
    for (const Gpu& gpu : group) {
      if (is_on_host_fabric(gpu) || !gpu.host_atomics) {
        audit.leave_out(gpu, is_on_host_fabric(gpu) ? kOnHostFabric : "this driver does not say");
        continue;
      }
      audit.judge(gpu);
      if (has_them(gpu)) continue;
      audit.add(
          gpu,
          fmt::format(
              "has no PCIe atomics to the host{}; kernels that use printf or assert will not start",
              others_have_them ? ", unlike others of its model" : ""),
          others_have_them);
    }
  }
  return audit;
}

Audit audit_numa(const Inventory& node, const sysfs::Path& root) {
  const auto online = numa_nodes("online", root);
  const bool has_numa =
      (online && CPU_COUNT(&*online) > 1) ||
      std::ranges::any_of(node.gpus, [](const Gpu& gpu) { return gpu.numa_node >= 0; });
  const std::pair<const char*, std::optional<cpu_set_t>> needs[] = {
      {"CPU", numa_nodes("has_cpu", root)}, {"memory", numa_nodes("has_memory", root)}};
  Audit audit;
  for (const Gpu& gpu : node.gpus) {
    if (!is_first_listed(gpu, node.gpus)) continue;
    if (!has_numa) {
      audit.leave_out(gpu, "the host shows no more than one NUMA node");
      continue;
    }
    audit.judge(gpu);
    if (gpu.numa_node < 0) audit.warn(gpu, "has no NUMA node, so programs cannot keep near it");
    for (const auto& [need, nodes] : needs) {
      if (gpu.numa_node < 0 || !nodes || CPU_ISSET(gpu.numa_node, &*nodes)) continue;
      audit.warn(gpu, fmt::format("is on NUMA node {}, which has no {}", gpu.numa_node, need));
    }
  }
  return audit;
}

}  // namespace gpuqual
