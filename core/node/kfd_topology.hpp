// The GPUs that KFD, the driver's compute half, lists in sysfs.
#pragma once

#include <set>

#include "core/model/gpu.hpp"
#include "core/node/sysfs.hpp"

namespace gpuqual {

// How a GPU reaches the host's memory. The default promises nothing.
struct HostLink {
  bool is_xgmi = false;
  bool has_atomics = false;  // of 32 and 64 bits, which the driver grants together

  bool operator==(const HostLink&) const = default;
};

struct KfdGpu {
  Gpu gpu;  // the fields that KFD knows

  HostLink host_link;
};

struct KfdTopology {
  std::vector<KfdGpu> gpus;  // in PCI order, which KFD's own order is not
  int hidden_nodes = 0;      // a device cgroup, as Slurm and containers set up, denies them
  // Devices whose xGMI traffic passes through a third GPU, as pairs of addresses in both orders.
  std::set<std::pair<std::string, std::string>> routed;
};

// Relative to the root of the file system.
constexpr const char* kKfdNodes = "sys/class/kfd/kfd/topology/nodes";

KfdTopology read_kfd_topology(const sysfs::Path& nodes = sysfs::Path("/") / kKfdNodes);

}  // namespace gpuqual
