// The links between GPUs.
#include "fixtures/links/copy_engines.hpp"
#include "suites/links/peer_mesh.hpp"

namespace gpuqual {
namespace {

bool register_peer_check(const std::string& name, const std::string& by, Mover mover) {
  const CheckSpec spec{
      .purpose = "Every pair of GPUs, then all at once, exchange data intact and fast by " + by,
      .level = Level::kStandard,
      .finding = kind::kSlowLink,
      .scope = Scope::kNode,
      // By default HIP puts the streams to seven peers on four queues, where they take turns.
      .environment = {{"GPU_MAX_HW_QUEUES", "8"}},
      .measures = {"GPU *"},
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
