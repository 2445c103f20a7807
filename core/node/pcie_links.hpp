// The PCIe links between the CPU and a GPU's card, as they have trained.
#pragma once

#include "core/node/pcie.hpp"

namespace gpuqual {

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

// It leaves a suspended GPU asleep, and then gives no links.
PciePath read_pcie_path(const Gpu& gpu, const sysfs::Path& root = "/");

// Whether the GPU's memory is the host's, or is joined to it by xGMI. PCIe then carries no data.
bool is_on_host_fabric(const Gpu& gpu);
constexpr const char* kOnHostFabric = "Infinity Fabric joins the GPU to the CPU";

// Every card since Vega has a switch of its own above the GPU, which a hypervisor does not pass on.
bool is_in_guest(const Gpu& gpu, const sysfs::Path& root = "/");

}  // namespace gpuqual
