#include "core/judge/link_limits.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "core/model/pci_address.hpp"
#include "core/profiles/healthy.hpp"

namespace gpuqual {
namespace {

// Healthy links of their own carry 75% of their rate or more, and less on a slow host.
constexpr Shares kOwnLink{0.5, 0.6};
// What else lies on the path is not known. AMD's all-to-all floors are 45% of the links' rate.
constexpr Shares kSharedPath{0.25, 0.4};
constexpr Shares kThroughOneCpu{0.25, 0.5};
// Some healthy CPUs pass peer traffic between sockets at a crawl.
constexpr Shares kBetweenCpus{0, 0.25};
// Healthy sums of both ways are 1.7 to 2 times the rate of one.
constexpr double kBothWaysOverOne = 1.7;

std::optional<Limit> share_of_link(Shares shares, double gbs, const char* link, const Gpu& gpu,
                                   Mover mover) {
  if (gbs <= 0) return std::nullopt;
  if (mover == Mover::kCopyEngine) {
    const std::optional<double> engine_gbs = architecture_of(gpu.gfx).copy_engine_gbs;
    if (!engine_gbs) return std::nullopt;
    if (*engine_gbs < gbs) link = "a copy engine";
    gbs = std::min(gbs, *engine_gbs);
  }
  return limit_from(gbs, shares, fmt::format("the {:.4g} GB/s of {}", gbs, link));
}

// Each line is the higher of the two.
std::optional<Limit> stricter(const std::optional<Limit>& a, const std::optional<Limit>& b) {
  if (!a || !b) return a ? a : b;
  const Limit& failing = a->fail_below >= b->fail_below ? *a : *b;
  const Limit& warning = a->warn_below >= b->warn_below ? *a : *b;
  if (&failing == &warning) return failing;
  return Limit{failing.fail_below, warning.warn_below,
               fmt::format("the higher of two: one {}; one {}", failing.source, warning.source)};
}

enum class Path { kXgmi, kThroughHost };

// A host may be slow to serve both ways at once, which is no fault of a GPU and so only warns.
std::optional<Limit> for_ways(Ways ways, Path path, std::optional<Limit> limit) {
  if (!limit || ways == Ways::kOne) return limit;
  limit->warn_below *= kBothWaysOverOne;
  if (path == Path::kXgmi) limit->fail_below *= kBothWaysOverOne;
  limit->source +=
      fmt::format("; for both ways {} {:g} times as high",
                  path == Path::kXgmi ? "the lines are" : "the warning line is", kBothWaysOverOne);
  return limit;
}

// No link is faster than the memory at its end.
std::optional<Limit> within_possible(std::optional<Limit> limit, const Gpu& gpu,
                                     const Profile& profile) {
  if (limit) limit->impossible_above = device_bandwidth_gbs(gpu, profile);
  return limit;
}

// None if xGMI does not join them; 0 if it does at an unknown rate.
std::optional<double> xgmi_rate(const Gpu& from, const std::string& end) {
  const auto link = from.xgmi_gbs.find(end);
  return link == from.xgmi_gbs.end() ? std::nullopt : std::optional(link->second);
}

// No xGMI link is slower than its GPU's PCIe link, so that stands in for an unknown rate.
std::optional<Limit> unrated_xgmi_limit(const Gpu& gpu, Mover mover) {
  return share_of_link(kSharedPath, gpu.pcie_gbs, "PCIe, for xGMI of unknown rate", gpu, mover);
}

// In GB/s, for one hop of `link_gbs`.
std::optional<HealthyFigure> healthy_kernel_gbs(const Gpu& gpu, double link_gbs) {
  const std::optional<HealthyFigure> share = healthy_figure(gpu, "xgmi");
  if (!share || link_gbs == 0) return std::nullopt;
  return HealthyFigure{share->value * link_gbs,
                       fmt::format("{}, which reaches {:.0f}% of the link's rate", share->source,
                                   100 * share->value)};
}

// The same, for an engine that may be too slow to fill the link.
std::optional<HealthyFigure> healthy_engine_gbs(const Gpu& gpu, double link_gbs) {
  std::optional<HealthyFigure> link = healthy_kernel_gbs(gpu, link_gbs);
  std::optional<HealthyFigure> engine = healthy_figure(gpu, "peer_copy");
  if (const auto gbs = architecture_of(gpu.gfx).copy_engine_gbs; gbs && link && !engine) {
    engine = {*gbs, "what a copy engine is built for"};
  }
  return link && (!engine || link->value < engine->value) ? link : engine;
}

std::optional<Limit> xgmi_limit(const Gpu& gpu, const Profile& profile, double link_gbs,
                                Mover mover, Ways ways) {
  const auto gross = link_gbs > 0 ? share_of_link(kOwnLink, link_gbs, "xGMI", gpu, mover)
                                  : unrated_xgmi_limit(gpu, mover);
  const bool may_be_routed = link_gbs == 0 && !architecture_of(gpu.gfx).has_unrated_xgmi;
  if (may_be_routed || gpu.xcds != profile.xcds) return for_ways(ways, Path::kXgmi, gross);

  const bool by_kernel = mover == Mover::kKernel;
  const auto healthy =
      by_kernel ? healthy_kernel_gbs(gpu, link_gbs) : healthy_engine_gbs(gpu, link_gbs);
  // The runtime chooses the engines, and ROCm 6.2 halves a healthy MI300A's rate. That only warns.
  const Shares shares{by_kernel ? kOfHealthyBandwidth.fail : 0, kOfHealthyBandwidth.warn};
  auto derived = for_ways(ways, Path::kXgmi,
                          healthy ? stricter(limit_near_gbs(*healthy, shares), gross) : gross);
  // AMD's floor is that of the narrowest link; a wider one must do better.
  const auto floor = ways == Ways::kOne ? profile.peer_floor_one_way : profile.peer_floor_both_ways;
  return by_kernel && floor ? stricter(acceptance_limit(*floor, profile), derived) : derived;
}

std::optional<Limit> one_way_host_limit(const Gpu& gpu, const Profile& profile) {
  if (profile.shares_host_memory) {
    // The figure is from one machine, so it has the margins of a link's rate.
    const std::optional<HealthyFigure> healthy = healthy_figure(gpu, "host_copy");
    return healthy ? std::optional(limit_near_gbs(*healthy, kOwnLink)) : std::nullopt;
  }
  // An MI250X's link to the CPU is slower than the driver's figure, which is that of a peer link.
  constexpr double kCpuFabricGbs = 36;
  return xgmi_rate(gpu, kHostEnd)
             ? share_of_link(kOwnLink, kCpuFabricGbs, "Infinity Fabric", gpu, Mover::kCopyEngine)
             : share_of_link(kOwnLink, gpu.pcie_gbs, "PCIe", gpu, Mover::kCopyEngine);
}

std::optional<Limit> pcie_peer_limit(const Gpu& from, const Gpu& to, Mover mover, Ways ways) {
  const bool one_cpu = from.numa_node >= 0 && from.numa_node == to.numa_node;
  return for_ways(ways, Path::kThroughHost,
                  share_of_link(one_cpu ? kThroughOneCpu : kBetweenCpus,
                                std::min(from.pcie_gbs, to.pcie_gbs), "PCIe", from, mover));
}

}  // namespace

std::optional<Limit> host_link_limit(const Gpu& gpu, const Profile& profile, Ways ways) {
  return within_possible(for_ways(ways, Path::kThroughHost, one_way_host_limit(gpu, profile)), gpu,
                         profile);
}

// Other guests share the host's memory, and a guest's own may lie behind another CPU. A healthy
// H100 has been seen there at 43% of its link's rate, and at 65% for both ways together.
std::optional<Limit> guest_host_link_limit(const Gpu& gpu, const Profile& profile) {
  std::optional<Limit> limit = host_link_limit(gpu, profile, Ways::kOne);
  if (!limit) return limit;
  limit->fail_below /= 2;
  limit->source += "; the failing line is half of that in a virtual machine";
  return limit;
}

std::optional<Limit> peer_link_limit(const Gpu& from, const Profile& profile, const Gpu& to,
                                     Mover mover, Ways ways) {
  const std::optional<double> xgmi = xgmi_rate(from, first_function(to.pci));
  return within_possible(
      xgmi ? xgmi_limit(from, profile, *xgmi, mover, ways) : pcie_peer_limit(from, to, mover, ways),
      from, profile);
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
  if (slowest == 0) return within_possible(unrated_xgmi_limit(from, mover), from, profile);
  // The figure ends with the slowest link. Copy engines may take the peers in turn, and kernels do
  // beyond the queues that the check asks for.
  constexpr size_t kMostAtOnce = 7;
  const size_t at_once = mover == Mover::kKernel ? std::min(rates.size(), kMostAtOnce) : 1;
  const double gbs = slowest * static_cast<double>(at_once);
  return within_possible(share_of_link(kSharedPath, gbs, "its xGMI links", from, mover), from,
                         profile);
}

Limit dispatch_limit() {
  return {0, 38, "a tenth of the rate that CSCS expects of Vega, at 2.64 us a launch"};
}

Limit round_trip_limit() {
  return {.source = "over ten times the 8.6 us of an MI300X, in krrishnarraj/clpeak",
          .warn_above = 100};
}

}  // namespace gpuqual
