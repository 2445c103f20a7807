#include "core/node/pcie_links.hpp"

#include <algorithm>

namespace gpuqual {
namespace {

// The switch's upstream and downstream ports, and the GPU.
constexpr size_t kPortsInCard = 3;

bool is_amd_port(const sysfs::Path& port) {
  const auto vendor = read_number(port / "vendor");
  return vendor == 0x1002U || vendor == 0x1022U;
}

bool ends_in_card(const std::vector<sysfs::Path>& ports) {
  return ports.size() > kPortsInCard &&
         std::all_of(ports.end() - kPortsInCard, ports.end(), is_amd_port);
}

PcieLink read_pcie_link(const sysfs::Path& upper, const sysfs::Path& lower) {
  PcieLink link{upper.filename(), lower.filename()};
  const auto above = read_link_mode(upper, "current");
  const auto below = read_link_mode(lower, "current");
  link.current = above ? lesser(*above, below.value_or(*above)) : below;
  const auto most_above = read_link_mode(upper, "max");
  const auto most_below = read_link_mode(lower, "max");
  if (most_above && most_below) link.allowed = lesser(*most_above, *most_below);
  return link;
}

}  // namespace

bool is_on_host_fabric(const Gpu& gpu) {
  return gpu.xgmi_gbs.contains(kHostEnd) || gpu.shares_host_memory;
}

bool is_in_guest(const Gpu& gpu, const sysfs::Path& root) {
  return gpu.virtual_function || (!is_on_host_fabric(gpu) && !ends_in_card(pcie_ports(gpu, root)));
}

PciePath read_pcie_path(const Gpu& gpu, const sysfs::Path& root) {
  if (is_on_host_fabric(gpu)) return {.why_none = kOnHostFabric};
  if (is_in_guest(gpu, root))
    return {.why_none = "the real links are hidden, as in a virtual machine"};
  const std::vector<sysfs::Path> ports = pcie_ports(gpu, root);
  constexpr const char* kAsleep = "the GPU is suspended, and is left asleep";
  if (sysfs::may_be_asleep(ports.back())) return {.why_none = kAsleep};

  // Links and the insides of switches alternate. The link inside the card has no lanes to lose.
  PciePath path;
  for (auto lower = std::ssize(ports) - std::ptrdiff_t{kPortsInCard}; lower >= 1; lower -= 2) {
    path.links.insert(path.links.begin(), read_pcie_link(ports[lower - 1], ports[lower]));
  }
  return sysfs::may_be_asleep(ports.back()) ? PciePath{.why_none = kAsleep} : path;
}

}  // namespace gpuqual
