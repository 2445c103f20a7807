// Where a GPU sits on the PCIe bus, what the path to it can carry, and how its links have trained.
#pragma once

#include "core/model/gpu.hpp"
#include "core/node/sysfs.hpp"

namespace gpuqual {

struct LinkMode {
  double gigatransfers = 0;
  int lanes = 0;

  bool operator==(const LinkMode&) const = default;
};

// The lower speed and the lower width.
LinkMode lesser(LinkMode a, LinkMode b);

// "16 GT/s x16"
std::string describe(LinkMode mode);

// The folders of the PCI functions from the root port down to the GPU.
std::vector<sysfs::Path> pcie_ports(const Gpu& gpu, const sysfs::Path& root = "/");

// `which` is "max" or "current". None if the port does not say. It can wake the port's device.
std::optional<LinkMode> read_link_mode(const sysfs::Path& port, const std::string& which);

// The signalling rate each way, before packet overhead: 32 for Gen4 x16.
double pcie_rate_gbs(double gigatransfers, int lanes);

// By the least capable port between the GPU and the CPU, so that a narrow slot is no fault but a
// link that trained too low is. Where sysfs does not say, the driver's figure. It can wake the GPU.
double pcie_path_gbs(const Gpu& gpu, const sysfs::Path& root = "/");

// -1 where the platform does not say.
int numa_node_of(const std::string& pci, const sysfs::Path& root = "/");

// As the host of an SR-IOV device sees it. A guest can tell only by the device id.
bool is_virtual_function(const sysfs::Path& device);

// True for partitions of one device, which share its links; false for the dies of an MI250.
bool share_links(const Gpu& a, const Gpu& b);

struct PcieLink {
  std::string upper;  // the address of the port on the CPU's side
  std::string lower;
  std::optional<LinkMode> current;
  std::optional<LinkMode> allowed;  // by both ends
};

struct PciePath {
  std::vector<PcieLink> links;  // from the CPU down; the last is the card's own
  std::string why_none;
};

// A suspended GPU is left asleep, and has no links in the answer.
PciePath read_pcie_path(const Gpu& gpu, const sysfs::Path& root = "/");

// Whether the GPU's memory is the host's, or is joined to it by xGMI. PCIe then carries no data.
bool is_on_host_fabric(const Gpu& gpu);
constexpr const char* kOnHostFabric = "Infinity Fabric joins the GPU to the CPU";

// Every card since Vega has a switch of its own above the GPU, which a hypervisor does not pass on.
bool is_in_guest(const Gpu& gpu, const sysfs::Path& root = "/");

}  // namespace gpuqual
