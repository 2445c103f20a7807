#include "core/node/pcie.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cstdlib>
#include <numeric>

#include "core/model/pci_address.hpp"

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

LinkMode lesser(LinkMode a, LinkMode b) {
  return {std::min(a.gigatransfers, b.gigatransfers), std::min(a.lanes, b.lanes)};
}

std::string describe(LinkMode mode) {
  return fmt::format("{:g} GT/s x{}", mode.gigatransfers, mode.lanes);
}

std::vector<sysfs::Path> pcie_ports(const Gpu& gpu, const sysfs::Path& root) {
  std::error_code missing;
  sysfs::Path port = canonical(sysfs::pci_device(gpu.pci, root), missing);
  if (missing) port = canonical(sysfs::pci_device(first_function(gpu.pci), root), missing);
  std::vector<sysfs::Path> ports;
  for (; full_pci_address(port.filename().string()); port = port.parent_path()) {
    ports.insert(ports.begin(), port);
  }
  return ports;
}

std::optional<LinkMode> read_link_mode(const sysfs::Path& port, const std::string& which) {
  constexpr uint64_t kMostLanes = 32;  // a device that does not answer reads as 63 or 255
  // "16.0 GT/s PCIe", "8 GT/s" or "Unknown".
  const std::string speed_text = read_text(port / (which + "_link_speed")).value_or("");
  const double speed = std::strtod(speed_text.c_str(), nullptr);
  const uint64_t lanes = read_number(port / (which + "_link_width")).value_or(0);
  if (speed <= 0 || lanes == 0 || lanes > kMostLanes) return std::nullopt;
  return LinkMode{speed, static_cast<int>(lanes)};
}

double pcie_rate_gbs(double gigatransfers, int lanes) {
  // The first two generations spend ten bits on a byte.
  return gigatransfers * lanes / (gigatransfers <= 5 ? 10 : 8);
}

double pcie_path_gbs(const Gpu& gpu, const sysfs::Path& root) {
  std::vector<LinkMode> modes;
  for (const sysfs::Path& port : pcie_ports(gpu, root)) {
    if (const auto mode = read_link_mode(port, "max")) modes.push_back(*mode);
  }
  if (modes.empty()) return gpu.pcie_gbs;
  const LinkMode least = std::accumulate(modes.begin(), modes.end(), modes.front(), lesser);
  const double path = pcie_rate_gbs(least.gigatransfers, least.lanes);
  // A guest sees the GPU and at most a made-up root port, but its driver may know of the real ones.
  const bool may_be_guest = modes.size() <= 2;
  return may_be_guest && gpu.pcie_gbs > 0 ? std::min(path, gpu.pcie_gbs) : path;
}

int numa_node_of(const std::string& pci, const sysfs::Path& root) {
  const auto node = read_number(sysfs::pci_device(pci, root) / "numa_node");
  return node ? static_cast<int>(*node) : -1;
}

bool is_virtual_function(const sysfs::Path& device) {
  std::error_code ignored;
  return is_symlink(device / "physfn", ignored);
}

bool share_links(const Gpu& a, const Gpu& b) {
  return a.package == b.package && first_function(a.pci) == first_function(b.pci);
}

bool is_on_host_fabric(const Gpu& gpu) {
  return gpu.xgmi_gbs.contains(kHostEnd) || gpu.shares_host_memory();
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
