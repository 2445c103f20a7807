#include "core/node/pcie.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cstdlib>
#include <numeric>

#include "core/model/pci_address.hpp"

namespace gpuqual {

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

}  // namespace gpuqual
