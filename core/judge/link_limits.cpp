#include "core/judge/link_limits.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <limits>

#include "core/model/pci_address.hpp"
#include "core/profiles/profile.hpp"

namespace gpuqual {
namespace {

struct PeerFloors {
  std::string_view sku;
  std::string_view page;
  double one_way;
  double both_ways;
};

// AMD's acceptance floors for TransferBench's peer test, in GB/s. There too, a kernel reads its own
// memory and writes a neighbour's over xGMI.
constexpr PeerFloors kPeerFloors[] = {
    {"mi100", "mi100", 30, 57},       {"mi210", "mi210", 35, 65},
    {"mi250", "mi250", 30, 55},       {"mi250x", "mi250", 30, 55},
    {"mi300a", "mi300a", 80, 155},    {"mi300x", "mi300x", 33.9, 43.9},
    {"mi325x", "mi325x", 33.9, 43.9},
};

// The shares of a link's rate below which a figure fails, and warns.
struct LinkShares {
  double fail;
  double warn;
};

// Healthy links of their own carry 75% of their rate or more.
constexpr LinkShares kOwnLink{0.5, 0.6};
// What else lies on the path is not known. AMD's all-to-all floors are 45% of the links' rate.
constexpr LinkShares kSharedPath{0.25, 0.4};
constexpr LinkShares kThroughOneCpu{0.25, 0.5};
// Some healthy CPUs pass peer traffic between sockets at a crawl.
constexpr LinkShares kBetweenCpus{0, 0.25};

// The most that one copy engine is built for.
double copy_engine_gbs(const Gpu& gpu) {
  if (!gpu.is_amd()) return std::numeric_limits<double>::infinity();
  return gpu.gfx.starts_with("gfx90") ? 32 : 64;
}

std::optional<Limit> share_of_link(LinkShares shares, double gbs, const char* link, const Gpu& gpu,
                                   Mover mover) {
  if (gbs <= 0) return std::nullopt;
  if (mover == Mover::kCopyEngine && copy_engine_gbs(gpu) < gbs) {
    gbs = copy_engine_gbs(gpu);
    link = "a copy engine";
  }
  return Limit{shares.fail * gbs, shares.warn * gbs,
               fmt::format("derived from the {:.4g} GB/s of {}", gbs, link),
               device_bandwidth_gbs(gpu)};
}

// None if xGMI does not join them; 0 if it does at an unknown rate.
std::optional<double> xgmi_rate(const Gpu& from, const std::string& end) {
  const auto link = from.xgmi_gbs.find(end);
  return link == from.xgmi_gbs.end() ? std::nullopt : std::optional(link->second);
}

std::optional<Limit> published_peer_limit(const Gpu& gpu, double link_gbs, Ways ways) {
  const Profile* profile = identify(gpu);
  // The driver gives no rate for the MI100's links, but its hives have no routed pairs.
  if (profile == nullptr || gpu.xcds != profile->xcds ||
      (link_gbs == 0 && profile->sku != "mi100")) {
    return std::nullopt;
  }
  for (const PeerFloors& floors : kPeerFloors) {
    if (floors.sku != profile->sku) continue;
    const double floor = ways == Ways::kOne ? floors.one_way : floors.both_ways;
    return Limit{
        floor, floor,
        fmt::format("published in ROCm/system-acceptance-docs docs/gpus/{}.md", floors.page),
        device_bandwidth_gbs(gpu)};
  }
  return std::nullopt;
}

// No xGMI link is slower than its GPU's PCIe link, so that stands in for an unknown rate.
std::optional<Limit> unrated_xgmi_limit(const Gpu& gpu, Mover mover) {
  return share_of_link(kSharedPath, gpu.pcie_gbs, "PCIe, for xGMI of unknown rate", gpu, mover);
}

}  // namespace

std::optional<Limit> host_link_limit(const Gpu& gpu) {
  const Profile* profile = identify(gpu);
  if (profile != nullptr && profile->shares_host_memory) return std::nullopt;
  // An MI250X's link to the CPU is slower than the driver's figure, which is that of a peer link.
  constexpr double kCpuFabricGbs = 36;
  return xgmi_rate(gpu, kHostEnd)
             ? share_of_link(kOwnLink, kCpuFabricGbs, "Infinity Fabric", gpu, Mover::kCopyEngine)
             : share_of_link(kOwnLink, gpu.pcie_gbs, "PCIe", gpu, Mover::kCopyEngine);
}

std::optional<Limit> peer_link_limit(const Gpu& from, const Gpu& to, Mover mover, Ways ways) {
  const std::optional<double> xgmi = xgmi_rate(from, first_function(to.pci));
  if (!xgmi) {
    const bool one_cpu = from.numa_node >= 0 && from.numa_node == to.numa_node;
    return share_of_link(one_cpu ? kThroughOneCpu : kBetweenCpus,
                         std::min(from.pcie_gbs, to.pcie_gbs), "PCIe", from, mover);
  }
  auto derived = *xgmi > 0 ? share_of_link(kOwnLink, *xgmi, "xGMI", from, mover)
                           : unrated_xgmi_limit(from, mover);
  if (mover == Mover::kCopyEngine) return derived;
  // The published floor is that of the narrowest link; a wider one must do better.
  const auto published = published_peer_limit(from, *xgmi, ways);
  return published && (!derived || published->fail_below > derived->fail_below) ? published
                                                                                : derived;
}

std::optional<Limit> all_to_all_limit(const Gpu& from, const std::vector<Gpu>& to, Mover mover) {
  std::vector<double> rates;
  for (const Gpu& peer : to) {
    const std::optional<double> xgmi = xgmi_rate(from, first_function(peer.pci));
    if (!xgmi) return std::nullopt;
    rates.push_back(*xgmi);
  }
  const double slowest = std::ranges::min(rates);
  if (slowest == 0) return unrated_xgmi_limit(from, mover);
  // The figure ends with the slowest link. Copy engines may take the peers in turn, and kernels do
  // beyond the queues that the check asks for.
  constexpr size_t kMostAtOnce = 7;
  const size_t at_once = mover == Mover::kKernel ? std::min(rates.size(), kMostAtOnce) : 1;
  return share_of_link(kSharedPath, slowest * static_cast<double>(at_once), "its xGMI links", from,
                       mover);
}

Limit dispatch_limit() {
  return {0, 38, "a tenth of the rate that CSCS expects of Vega, at 2.64 us a launch"};
}

}  // namespace gpuqual
