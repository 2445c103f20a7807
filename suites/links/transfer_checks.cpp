// The link between a GPU and the host.
#include "suites/links/host_transfer.hpp"

namespace gpuqual {

GPUQUAL_CHECK(Transfer, Host,
              .purpose = "Bandwidth to and from pinned memory on the GPU's own NUMA node",
              .level = Level::kStandard, .finding = kind::kSlowLink, .scope = Scope::kTogether,
              .measures = {"host to device", "device to host", "both ways"}, .seconds = 4) {
  using Direction = HostTransfer::Direction;
  wait_for_turn(check);
  check.step("allocate and fill the buffers");
  HostTransfer transfer(check);
  transfer.measure("host to device", {Direction::kToDevice});
  transfer.measure("device to host", {Direction::kToHost});
  transfer.measure("both ways", {Direction::kToDevice, Direction::kToHost});
}

}  // namespace gpuqual
