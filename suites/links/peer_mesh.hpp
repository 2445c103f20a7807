// Timed and verified transfers between the GPUs of a node.
#pragma once

#include <set>

#include "core/judge/link_limits.hpp"
#include "fixtures/check/check.hpp"
#include "fixtures/links/link_blame.hpp"
#include "kernels/pattern.hpp"
#include "suites/links/flows.hpp"

namespace gpuqual {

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

}  // namespace gpuqual
