#include "core/judge/link_limits.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "core/model/pci_address.hpp"

namespace gpuqual {
namespace {

// Healthy links of their own carry 75% of their rate or more.
constexpr PeakShares kOwnLink{0.5, 0.6};
// What else lies on the path is not known. AMD's all-to-all floors are 45% of the links' rate.
constexpr PeakShares kSharedPath{0.25, 0.4};
constexpr PeakShares kThroughOneCpu{0.25, 0.5};
// Some healthy CPUs pass peer traffic between sockets at a crawl.
constexpr PeakShares kBetweenCpus{0, 0.25};

std::optional<Limit> share_of_link(PeakShares shares, double gbs, const char* link, const Gpu& gpu,
                                   const Profile& profile, Mover mover) {
  if (gbs <= 0) return std::nullopt;
  if (mover == Mover::kCopyEngine) {
    const std::optional<double> engine_gbs = architecture_of(gpu.gfx).copy_engine_gbs;
    if (!engine_gbs) return std::nullopt;
    if (*engine_gbs < gbs) link = "a copy engine";
    gbs = std::min(gbs, *engine_gbs);
  }
  return Limit{shares.fail * gbs, shares.warn * gbs,
               fmt::format("derived from the {:.4g} GB/s of {}", gbs, link),
               device_bandwidth_gbs(gpu, profile)};
}

// None if xGMI does not join them; 0 if it does at an unknown rate.
std::optional<double> xgmi_rate(const Gpu& from, const std::string& end) {
  const auto link = from.xgmi_gbs.find(end);
  return link == from.xgmi_gbs.end() ? std::nullopt : std::optional(link->second);
}

std::optional<Limit> published_peer_limit(const Gpu& gpu, const Profile& profile, double link_gbs,
                                          Ways ways) {
  const auto floor = ways == Ways::kOne ? profile.peer_floor_one_way : profile.peer_floor_both_ways;
  const bool may_be_routed = link_gbs == 0 && !architecture_of(gpu.gfx).has_unrated_xgmi;
  if (!floor || gpu.xcds != profile.xcds || may_be_routed) return std::nullopt;
  return Limit{*floor, *floor, "published in " + profile.floors_source,
               device_bandwidth_gbs(gpu, profile)};
}

// No xGMI link is slower than its GPU's PCIe link, so that stands in for an unknown rate.
std::optional<Limit> unrated_xgmi_limit(const Gpu& gpu, const Profile& profile, Mover mover) {
  return share_of_link(kSharedPath, gpu.pcie_gbs, "PCIe, for xGMI of unknown rate", gpu, profile,
                       mover);
}

}  // namespace

std::optional<Limit> host_link_limit(const Gpu& gpu, const Profile& profile) {
  if (profile.shares_host_memory) return std::nullopt;
  // An MI250X's link to the CPU is slower than the driver's figure, which is that of a peer link.
  constexpr double kCpuFabricGbs = 36;
  return xgmi_rate(gpu, kHostEnd)
             ? share_of_link(kOwnLink, kCpuFabricGbs, "Infinity Fabric", gpu, profile,
                             Mover::kCopyEngine)
             : share_of_link(kOwnLink, gpu.pcie_gbs, "PCIe", gpu, profile, Mover::kCopyEngine);
}

std::optional<Limit> peer_link_limit(const Gpu& from, const Profile& profile, const Gpu& to,
                                     Mover mover, Ways ways) {
  const std::optional<double> xgmi = xgmi_rate(from, first_function(to.pci));
  if (!xgmi) {
    const bool one_cpu = from.numa_node >= 0 && from.numa_node == to.numa_node;
    return share_of_link(one_cpu ? kThroughOneCpu : kBetweenCpus,
                         std::min(from.pcie_gbs, to.pcie_gbs), "PCIe", from, profile, mover);
  }
  auto derived = *xgmi > 0 ? share_of_link(kOwnLink, *xgmi, "xGMI", from, profile, mover)
                           : unrated_xgmi_limit(from, profile, mover);
  if (mover == Mover::kCopyEngine) return derived;
  // The published floor is that of the narrowest link; a wider one must do better.
  const auto published = published_peer_limit(from, profile, *xgmi, ways);
  return published && (!derived || published->fail_below > derived->fail_below) ? published
                                                                                : derived;
}

std::optional<Limit> all_to_all_limit(const Gpu& from, const Profile& profile,
                                      const std::vector<Gpu>& to, Mover mover) {
  std::vector<double> rates;
  for (const Gpu& peer : to) {
    const std::optional<double> xgmi = xgmi_rate(from, first_function(peer.pci));
    if (!xgmi) return std::nullopt;
    rates.push_back(*xgmi);
  }
  const double slowest = std::ranges::min(rates);
  if (slowest == 0) return unrated_xgmi_limit(from, profile, mover);
  // The figure ends with the slowest link. Copy engines may take the peers in turn, and kernels do
  // beyond the queues that the check asks for.
  constexpr size_t kMostAtOnce = 7;
  const size_t at_once = mover == Mover::kKernel ? std::min(rates.size(), kMostAtOnce) : 1;
  return share_of_link(kSharedPath, slowest * static_cast<double>(at_once), "its xGMI links", from,
                       profile, mover);
}

Limit dispatch_limit() {
  return {0, 38, "a tenth of the rate that CSCS expects of Vega, at 2.64 us a launch"};
}

}  // namespace gpuqual
