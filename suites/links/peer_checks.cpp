// The links between GPUs.
#include <algorithm>
#include <set>

#include "core/base/lists.hpp"
#include "core/judge/link_limits.hpp"
#include "core/node/numa.hpp"
#include "core/node/pcie.hpp"
#include "fixtures/check/check.hpp"
#include "fixtures/compare/large_buffer.hpp"
#include "fixtures/hip/device.hpp"
#include "fixtures/links/copy_engines.hpp"
#include "fixtures/links/link_blame.hpp"
#include "fixtures/workloads/timed_kernel.hpp"
#include "kernels/links.hpp"
#include "kernels/pattern.hpp"
#include "suites/links/flows.hpp"

namespace gpuqual {
namespace {

// Figures are named "GPU 0 to GPU 1", "GPU 0 with GPU 1" (the sum of both ways) and
// "GPU 0 to all". The sender drives each transfer.
class PeerMesh {
 public:
  // Skips the check unless two GPUs can reach each other. One partition stands for its device.
  PeerMesh(Check& check, Mover mover);

  void measure_pairs();
  // Leaves out the links that measure_pairs() found faulty, which would hold up healthy GPUs.
  void measure_all_to_all();
  // Fails or warns for the GPUs that the faults point at.
  void name_suspects();

 private:
  struct End {
    Gpu gpu;
    int device;
    kernels::Pattern pattern;
    std::optional<Buffer<uint64_t>> source;
    std::map<int, Buffer<uint64_t>> received;  // by the sender's index
  };
  struct Route {
    End* from;
    End* to;

    Route back() const { return {to, from}; }
    Buffer<uint64_t>& target() const { return to->received.at(from->gpu.index); }
  };

  void connect(End& a, End& b);
  void allocate(End& end);
  Flow flow(Route route, size_t flows_of_sender) const;
  // By device; none if any data arrived wrong.
  std::optional<std::map<int, Timing>> transfer(const std::string& name,
                                                const std::vector<Route>& routes);
  struct Rate {
    double gbs = 0;
    double spread = 0;
  };
  // None if any data arrived wrong.
  std::optional<Rate> time_link(const Link& link, Route route);
  void measure_link(Route route, Ways ways);
  void note_corruption(Route route, const std::string& what, const Comparison& arrived);
  std::optional<LinkFault> slow_host_link(const End& end);
  bool is_faulty(Route route) const;
  void report(const Suspect& suspect, const FindingKind& kind);

  Check& check_;
  Mover mover_;
  size_t words_;
  std::vector<End> ends_;
  std::vector<Route> pairs_;  // one direction of each
  std::vector<LinkFault> slow_;
  std::vector<LinkFault> corrupt_;
  std::set<int> unsound_;  // GPUs that spoil data with no link involved
  FlowTimer timer_;
};

size_t peer_words(const Check& check, Mover mover) {
  // HIP can give peer copies of 1 MiB or less to a kernel in place of a copy engine.
  const size_t small = mover == Mover::kCopyEngine ? kMiB + kMiB / 16 : 3 * kMiB / 8;
  return check.by_budget(128 * kMiB, small) / sizeof(uint64_t);
}

bool can_access(int device, int peer) {
  int can = 0;
  HIP_CHECK(hipDeviceCanAccessPeer(&can, device, peer));
  return can != 0;
}

void enable_access(int device, int peer) {
  HIP_CHECK(hipSetDevice(device));
  const hipError_t enabling_peer_access = hipDeviceEnablePeerAccess(peer, 0);
  if (enabling_peer_access != hipErrorPeerAccessAlreadyEnabled) HIP_CHECK(enabling_peer_access);
}

std::string link_name(const Link& link) {
  if (!link.to) return fmt::format("GPU {} to all", link.from);
  return fmt::format("GPU {} {} GPU {}", link.from, link.both_ways ? "with" : "to", *link.to);
}

std::optional<Breach> record_link_rate(Check& check, const Link& link, double gbs, double spread,
                                       const std::optional<Limit>& limit) {
  // Links of different widths make siblings unlike.
  return check.measure_and_return_breach({.name = link_name(link),
                                          .value = gbs,
                                          .unit = "GB/s",
                                          .ranking = Ranking{.steadiness = Steadiness::kByPlace},
                                          .spread_percent = 100 * spread,
                                          .link = link},
                                         limit);
}

PeerMesh::PeerMesh(Check& check, Mover mover)
    : check_(check), mover_(mover), words_(peer_words(check, mover)) {
  for (Gpu gpu : check.gpus()) {
    if (std::ranges::any_of(ends_, [&](const End& end) { return share_links(end.gpu, gpu); })) {
      check.note("partitions", "the first of each device stands for the others");
      continue;
    }
    gpu.pcie_gbs = pcie_path_gbs(gpu);
    ends_.push_back({gpu, hip_device(gpu), {check.next_seed()}});
  }
  if (check.gpus().size() < 2) check.skip("there is only one GPU");
  if (ends_.size() < 2) check.skip("the GPUs are partitions of one device, with no link between");
  for (size_t a = 0; a < ends_.size(); ++a) {
    for (size_t b = a + 1; b < ends_.size(); ++b) connect(ends_[a], ends_[b]);
  }
  if (pairs_.empty()) check.skip("no two GPUs have peer access to each other");
  for (End& end : ends_) allocate(end);
}

void PeerMesh::connect(End& a, End& b) {
  const std::string name = link_name({a.gpu.index, b.gpu.index, true});
  if (!can_access(a.device, b.device) || !can_access(b.device, a.device)) {
    return check_.not_measured(name, "no peer access");
  }
  check_.step("connect " + name);
  enable_access(a.device, b.device);
  enable_access(b.device, a.device);
  pairs_.push_back({&a, &b});
}

void PeerMesh::allocate(End& end) {
  check_.step_on(end.gpu, fmt::format("allocate on GPU {}", end.gpu.index));
  HIP_CHECK(hipSetDevice(end.device));
  HIP_CHECK(kernels::fill_pattern(end.source.emplace(words_).data(), words_, end.pattern));
  HIP_CHECK(hipDeviceSynchronize());
  for (const Route pair : pairs_) {
    for (const Route route : {pair, pair.back()}) {
      if (route.to == &end) end.received.try_emplace(route.from->gpu.index, words_);
    }
  }
}

Flow PeerMesh::flow(Route route, size_t flows_of_sender) const {
  // All of a sender's kernels must fit on it together.
  constexpr size_t kBlocksPerCu = 4;
  const size_t blocks = 1 + kBlocksPerCu * route.from->gpu.compute_units / flows_of_sender;
  return {route.from->device, [this, route, blocks](hipStream_t stream) {
            const Buffer<uint64_t>& source = route.from->source.value();
            uint64_t* const target = route.target().data();
            return mover_ == Mover::kKernel
                       ? kernels::push_words(target, source.data(), words_, blocks, stream)
                       : hipMemcpyPeerAsync(target, route.to->device, source.data(),
                                            route.from->device, source.bytes(), stream);
          }};
}

std::optional<std::map<int, Timing>> PeerMesh::transfer(const std::string& name,
                                                        const std::vector<Route>& routes) {
  // With several senders, a hang could be that of any.
  if (routes.size() == 1) {
    check_.step_on(routes.front().from->gpu, name);
  } else {
    check_.step(name);
  }
  auto flows = list_of<Flow>(routes, [&](const Route route) {
    return flow(route, std::ranges::count(routes, route.from, &Route::from));
  });
  const auto plan = check_.by_budget<TimingPlan>({5ms, 5, 1}, {0s, 1, 1});
  auto timings = timer_.time(flows, plan, [&] {
    for (const Route route : routes) {
      HIP_CHECK(hipSetDevice(route.to->device));
      route.target().poison();
    }
  });

  bool intact = true;
  for (const Route route : routes) {
    const int from = route.from->gpu.index;
    const int to = route.to->gpu.index;
    const std::string what = fmt::format("what GPU {} sent to GPU {} in '{}'", from, to, name);
    check_.step_on(route.to->gpu, "compare " + what);
    HIP_CHECK(hipSetDevice(route.to->device));
    const Comparison arrived = compare_pattern(route.target(), route.from->pattern);
    if (arrived.passed()) {
      check_.expect(what, arrived);
    } else {
      intact = false;
      note_corruption(route, what, arrived);
    }
  }
  if (!intact) return std::nullopt;
  return timings;
}

// The receiver's own memory or CUs may be at fault, and then neither the link nor the sender is.
void PeerMesh::note_corruption(Route route, const std::string& what, const Comparison& arrived) {
  const std::string text = what + ": " + arrived.describe();
  const Gpu& receiver = route.to->gpu;
  if (unsound_.contains(receiver.index)) return;
  HIP_CHECK(kernels::fill_pattern(route.target().data(), words_, route.from->pattern));
  // With no word wrong, the receiver has only miscounted.
  if (arrived.wrong > 0 && compare_pattern(route.target(), route.from->pattern).passed()) {
    // Reported later, when it is known which end is at fault.
    return corrupt_.push_back(
        {.from = route.from->gpu.index, .to = receiver.index, .text = text, .one_way = true});
  }
  unsound_.insert(receiver.index);

  check_.fail(fmt::format("{}; GPU {} errs with no link involved", text, receiver.index),
              {kind::kWrongResult, receiver.pci});
}

std::optional<LinkFault> PeerMesh::slow_host_link(const End& end) {
  const std::optional<Limit> limit =
      host_link_limit(end.gpu, profile_of(end.gpu, check_.profiles()));
  const OnNumaNode near(end.gpu.numa_node);
  if (!limit || near.obstacle()) return std::nullopt;
  check_.step_on(end.gpu, fmt::format("GPU {} to the host", end.gpu.index));
  HIP_CHECK(hipSetDevice(end.device));
  const Buffer<uint64_t> host(words_, Memory::kPinned);
  const auto download = [&](hipStream_t stream) {
    return hipMemcpyAsync(host.data(), end.source.value().data(), host.bytes(),
                          hipMemcpyDeviceToHost, stream);
  };
  const auto plan = check_.by_budget<TimingPlan>({50ms, 5, 1}, {0s, 1, 1});
  const double gbs = 1e-9 * host.bytes() /
                     timer_.time({{end.device, download}}, plan, [] {}).at(end.device).seconds;
  if (gbs >= limit->warn_below) return std::nullopt;
  return LinkFault{end.gpu.index, kTheHost,
                   fmt::format("GPU {} to the host {:.4g} GB/s is below {:.4g} GB/s ({})",
                               end.gpu.index, gbs, limit->warn_below, limit->source),
                   false};
}

std::optional<PeerMesh::Rate> PeerMesh::time_link(const Link& link, Route route) {
  std::vector routes{route};
  if (link.both_ways) routes.push_back(route.back());
  const auto timings = transfer(link_name(link), routes);
  if (!timings) return std::nullopt;
  Rate rate;
  for (const auto& [device, timing] : *timings) {
    rate.gbs += 1e-9 * route.target().bytes() / timing.seconds;
    rate.spread = std::max(rate.spread, timing.spread);
  }
  return rate;
}

void PeerMesh::measure_link(Route route, Ways ways) {
  const Gpu& from = route.from->gpu;
  const Gpu& to = route.to->gpu;
  const Link link{from.index, to.index, ways == Ways::kBoth};
  const auto limit = peer_link_limit(from, profile_of(from, check_.profiles()), to, mover_, ways);
  std::optional<Rate> rate = time_link(link, route);
  // A healthy node now and then shows one pair a quarter slower, so a slow one is timed again.
  if (rate && limit && rate->gbs < limit->warn_below) {
    const std::optional<Rate> again = time_link(link, route);
    if (!again || again->gbs > rate->gbs) rate = again;
  }
  if (!rate) return;
  if (const auto breach = record_link_rate(check_, link, rate->gbs, rate->spread, limit)) {
    slow_.push_back({from.index, to.index, breach->message, breach->severity == Severity::kFail});
  }
}

void PeerMesh::measure_pairs() {
  for (const Route pair : pairs_) {
    measure_link(pair, Ways::kOne);
    measure_link(pair.back(), Ways::kOne);
    measure_link(pair, Ways::kBoth);
  }
}

bool PeerMesh::is_faulty(Route route) const {
  const auto is_on_route = [&](const LinkFault& fault) {
    return std::minmax(fault.from, fault.to) ==
           std::minmax(route.from->gpu.index, route.to->gpu.index);
  };
  return unsound_.contains(route.from->gpu.index) || unsound_.contains(route.to->gpu.index) ||
         std::ranges::any_of(slow_, is_on_route) || std::ranges::any_of(corrupt_, is_on_route);
}

void PeerMesh::measure_all_to_all() {
  std::vector<Route> routes;
  for (const Route pair : pairs_) {
    if (!is_faulty(pair)) routes.insert(routes.end(), {pair, pair.back()});
  }
  if (routes.size() < 2 * pairs_.size()) check_.note("all to all", "without the faulty links");
  if (routes.empty()) return;
  const auto timings = transfer("all to all", routes);
  if (!timings) return;

  for (const End& end : ends_) {
    std::vector<Gpu> peers;
    for (const Route route : routes) {
      if (route.from == &end) peers.push_back(route.to->gpu);
    }
    if (peers.empty()) continue;
    const Timing& timing = timings->at(end.device);
    const double gbs = 1e-9 * peers.size() * words_ * sizeof(uint64_t) / timing.seconds;
    std::optional<Limit> limit =
        all_to_all_limit(end.gpu, profile_of(end.gpu, check_.profiles()), peers, mover_);
    if (mover_ == Mover::kCopyEngine && peer_copies_may_fall_back(end.gpu)) {
      check_.not_judged("engines of xGMI",
                        "the engines themselves and the all-to-all rate, since this HIP may "
                        "give peer copies to a kernel");
      limit.reset();
    }
    if (const auto breach = record_link_rate(check_, {end.gpu.index}, gbs, timing.spread, limit)) {
      check_.report(breach->severity, breach->message, end.gpu.pci);
    }
  }
}

void PeerMesh::report(const Suspect& suspect, const FindingKind& kind) {
  const std::string& pci = check_.node().find(std::to_string(suspect.gpu)).pci;
  check_.report(suspect.fails ? Severity::kFail : Severity::kWarn, suspect.message, {kind, pci});
}

void PeerMesh::name_suspects() {
  // One slow link does not tell which end is at fault, but their links to the host may.
  for (const Suspect& suspect : find_suspects(slow_)) {
    const auto end =
        std::ranges::find(ends_, suspect.gpu, [](const End& e) { return e.gpu.index; });
    if (const auto fault = slow_host_link(*end)) slow_.push_back(*fault);
  }
  for (const Suspect& suspect : find_suspects(slow_)) report(suspect, kind::kSlowLink);
  for (const Suspect& suspect : find_suspects(corrupt_)) report(suspect, kind::kPeerCorruption);
}

bool register_peer_check(const std::string& name, const std::string& by, Mover mover) {
  const CheckSpec spec{
      .purpose = "Every pair of GPUs, then all at once, exchange data intact and fast by " + by,
      .level = Level::kStandard,
      .finding = kind::kSlowLink,
      .scope = Scope::kNode,
      // By default HIP puts the streams to seven peers on four queues, where they take turns.
      .environment = {{"GPU_MAX_HW_QUEUES", "8"}},
      .measures = {"GPU *"},
      .units = {{"*", "GB/s"}},
      .seconds = 4};
  return register_check(name, spec, [mover](Check& check) {
    PeerMesh mesh(check, mover);
    if (mover == Mover::kCopyEngine) {
      note_unused_copy_engines(check);
      note_unused_copy_engines(check, "HSA_ENABLE_PEER_SDMA");
    }
    mesh.measure_pairs();
    mesh.measure_all_to_all();
    mesh.name_suspects();
  });
}

const bool kPeerChecksAreRegistered =
    register_peer_check("Peer.CopyEngine", "copy engine", Mover::kCopyEngine) &&
    register_peer_check("Peer.Kernel", "kernel", Mover::kKernel);

}  // namespace
}  // namespace gpuqual
