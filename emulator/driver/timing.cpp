// A roofline: work takes as long as the scarcest thing that it uses.
#include "emulator/driver/timing.hpp"

#include <algorithm>
#include <cmath>

namespace gpuqual::vnode {
namespace {

constexpr double kLaunchNs = 1000;
constexpr double kPageFaultNs = 40'000;
constexpr double kSdmaLocalGbps = 58;
// One copy engine cannot fill a wide link.
constexpr double kSdmaGbps = 50;
constexpr double kMi300SdmaGbps = 90;

// The shares of peak rates that are reached.
constexpr double kIssueEfficiency = 0.97;
constexpr double kPcieEfficiency = 0.86;
constexpr double kXgmiEfficiency = 0.77;
constexpr double kMigrationEfficiency = 0.6;

double speed_left_by(const NodeConfig& config, FaultKind kind, int gpu) {
  return config.fault_key(kind, gpu, "factor", 1);
}

// What a fault at `end` leaves of the speed of its link to `other`.
double link_speed_left(const NodeConfig& config, int end, int other) {
  const Fault* fault = config.fault(FaultKind::kSlowLink, end);
  if (!fault) return 1;
  const bool to_host = (*fault)["host"] == 1;
  const bool to_all = !to_host && (*fault)["peer"] < 0;
  const bool over_pcie = config.xgmi_mbps(end, other) == 0;
  const bool to_peer =
      (*fault)["peer"] >= 0 && config.device_of(static_cast<int>((*fault)["peer"])) == other;
  return to_all || to_peer || (to_host && over_pcie) ? (*fault)["factor"] : 1;
}

// Adds the paths that `bytes` take from one place to another, and returns the time on the slowest.
double use_links(Demand& demand, const NodeConfig& config, int source, int target, double bytes) {
  if (bytes == 0) return 0;
  const unsigned xgmi_mbps = config.xgmi_mbps(source, target);
  // The partitions of a device share its links, and need none to reach each other.
  const int from = config.device_of(source);
  const int to = config.device_of(target);
  if (from == to) {
    demand.uses.push_back({source, target, bytes / (kXgmiEfficiency * xgmi_mbps / 1000)});
    return demand.uses.back().ns;
  }
  const auto ns_at = [&](int end, int other) {
    const double gbps = xgmi_mbps > 0 ? kXgmiEfficiency * xgmi_mbps / 1000
                                      : kPcieEfficiency * config.host_link(end).gbps();
    return bytes / gbps / link_speed_left(config, end, other);
  };
  const double sending_ns = ns_at(from, to);
  const double receiving_ns = ns_at(to, from);
  const double ns = std::max(sending_ns, receiving_ns);
  if (xgmi_mbps > 0 || from == kHost || to == kHost) {
    demand.uses.push_back({from, to, ns});
  } else {
    // Over PCIe, a GPU has one link for the host and all its peers.
    demand.uses.push_back({from, kHost, sending_ns});
    demand.uses.push_back({kHost, to, receiving_ns});
  }
  return ns;
}

double busiest_unit(const UnitCycles& cycles) {
  return std::max({cycles.vector, cycles.matrix, cycles.lds});
}

}  // namespace

Demand kernel_demand(const NodeConfig& config, int gpu, double engine_mhz, const DispatchCost& cost,
                     std::bitset<kMaxGpus> peers) {
  const double cycle_ns = 1000 / engine_mhz;
  const double issue_ns =
      cycle_ns / kIssueEfficiency / speed_left_by(config, FaultKind::kSlowCompute, gpu);
  const double vram_gbps = config.sku().stream_gbps / config.partitions *
                           speed_left_by(config, FaultKind::kSlowHbm, gpu);
  const double vram_ns = static_cast<double>(cost.local.read + cost.local.written) / vram_gbps;

  Demand demand;
  demand.uses.push_back(
      {gpu, gpu, std::max(vram_ns, busiest_unit(cost.total) / config.cus(gpu) * issue_ns)});
  const auto use_link = [&](int other, const MemoryTraffic& traffic, double share) {
    use_links(demand, config, other, gpu, share * traffic.read);
    use_links(demand, config, gpu, other, share * traffic.written);
  };
  use_link(kHost, cost.host, 1);
  for (int peer = 0; peer < kMaxGpus; ++peer) {
    if (peers[peer]) use_link(peer, cost.peer, 1.0 / peers.count());
  }

  double work_ns =
      std::max(busiest_unit(cost.busiest_cu) * issue_ns, cost.longest_wave_cycles * cycle_ns);
  for (const Demand::Use& use : demand.uses) work_ns = std::max(work_ns, use.ns);
  // The launch of a short kernel counts in full. That of a long one mostly hides behind its work.
  demand.least_ns = std::hypot(kLaunchNs, work_ns);
  return demand;
}

Demand copy_demand(const NodeConfig& config, int from, int to, uint64_t bytes) {
  const auto size = static_cast<double>(bytes);
  if (from == to) return {size / kSdmaLocalGbps};
  const double engine_gbps = config.sku().is(Generation::kMi300) ? kMi300SdmaGbps : kSdmaGbps;
  Demand demand;
  demand.least_ns = std::max(use_links(demand, config, from, to, size), size / engine_gbps);
  return demand;
}

double migration_ns(PcieLink link, uint64_t bytes) {
  return kPageFaultNs + static_cast<double>(bytes) / (kMigrationEfficiency * link.gbps());
}

}  // namespace gpuqual::vnode
