// The PCIe and xGMI links of a node.
#include <algorithm>

#include "emulator/node/config.hpp"

namespace gpuqual::vnode {
namespace {

// The devices that the board or the bridge is meant to join are those from `begin` to `end`.
struct Board {
  Board(const NodeConfig& config, int gpu) {
    const int gpus = static_cast<int>(config.sku().hive_size) * config.partitions;
    begin = gpu - gpu % gpus;
    end = std::min(begin + gpus, config.gpu_count());
  }

  int begin;
  int end;
};

// The fault that the driver found when it started.
const Fault* early_loss(const NodeConfig& config, int gpu) {
  const Fault* fault = config.fault(FaultKind::kXgmiDown, gpu);
  return fault && (*fault)["late"] == 0 ? fault : nullptr;
}

// With only two on the board, the link to one peer is all that a device has.
bool is_cut_off(const NodeConfig& config, int gpu) {
  if (config.was_never_on_bus(gpu) || config.radeon(gpu)) return true;
  const Fault* fault = early_loss(config, gpu);
  const Board board(config, gpu);
  return fault && ((*fault)["peer"] < 0 || board.end - board.begin == 2 * config.partitions);
}

bool takes_link_to(const NodeConfig& config, const Fault* loss, int other) {
  if (!loss) return false;
  const auto peer = static_cast<int>((*loss)["peer"]);
  return peer < 0 || config.device_of(peer) == config.device_of(other);
}

}  // namespace

PcieLink NodeConfig::host_link(int gpu) const {
  const Fault* downtrain = fault(FaultKind::kPcieDowntrain, gpu);
  if (!downtrain) return sku().pcie();
  const double speed = (*downtrain)["speed"];
  return {speed > 0 ? speed : sku().pcie().gigatransfers,
          static_cast<unsigned>(downtrain->whole("width"))};
}

std::vector<int> NodeConfig::hive(int gpu) const {
  const Board board(*this, gpu);
  std::vector<int> members;
  for (int device = board.begin; device < board.end; device += partitions) {
    if (!is_cut_off(*this, device)) members.push_back(device);
  }
  if (members.size() < 2 || is_cut_off(*this, gpu)) members.clear();
  return members;
}

uint64_t NodeConfig::hive_id(int gpu) const {
  return hive(gpu).empty() ? 0 : ~unique_id(Board(*this, gpu).begin) | uint64_t{1} << 63;
}

unsigned NodeConfig::xgmi_links(int from, int to) const {
  if (takes_link_to(*this, early_loss(*this, from), to)) return 0;
  if (takes_link_to(*this, early_loss(*this, to), from)) return 0;
  return primary_die(from) == primary_die(to) ? 4 : 1;
}

std::vector<bool> NodeConfig::xgmi_ports(int gpu) const {
  const Board board(*this, gpu);
  std::vector<bool> ports;
  for (int other = board.begin; other < board.end; other += partitions) {
    if (other == device_of(gpu) || radeon(other)) continue;
    ports.push_back(!is_off_bus(other) &&
                    !takes_link_to(*this, fault(FaultKind::kXgmiDown, gpu), other) &&
                    !takes_link_to(*this, fault(FaultKind::kXgmiDown, other), gpu));
  }
  return ports;
}

unsigned NodeConfig::xgmi_mbps(int from, int to) const {
  if (from == kHost || to == kHost) return 0;
  if (from != to && device_of(from) == device_of(to)) return kWithinDeviceMbps;
  if (from == to || Board(*this, from).begin != Board(*this, to).begin) return 0;
  if (is_cut_off(*this, from) || is_cut_off(*this, to)) return 0;
  const unsigned links = xgmi_links(from, to);
  return links > 0 ? links * sku().xgmi_mbps : sku().xgmi_mbps / 2;
}

}  // namespace gpuqual::vnode
