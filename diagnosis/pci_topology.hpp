// What a log has revealed of which PCI devices are GPUs, and which bridges lead to them.
#pragma once

#include <map>
#include <optional>
#include <set>
#include <string_view>
#include <utility>

#include "core/model/pci_address.hpp"

namespace gpuqual::diagnosis {

class PciTopology {
 public:
  // Of each sort, to keep memory constant; far more than a node has.
  static constexpr size_t kMaxDevices = 1024;

  void add_gpu(PciAddress gpu);
  // A bridge on a GPU's own board.
  void add_gpu_bridge(PciAddress bridge);
  // From a line such as "pci 0000:00:01.1: PCI bridge to [bus 01-03]".
  void add_bridge(PciAddress bridge, std::string_view line);

  bool is_gpu(PciAddress device) const { return gpus_.contains(device); }
  // Whether the device is a GPU or a bridge that leads to one.
  bool leads_to_gpu(PciAddress device) const;
  // The device itself if it is a GPU, else the GPU behind it if there is exactly one.
  std::optional<PciAddress> gpu_at(PciAddress device) const;
  std::optional<PciAddress> only_gpu() const;

 private:
  using Gpus = std::set<PciAddress>;
  std::pair<Gpus::const_iterator, Gpus::const_iterator> gpus_behind(PciAddress bridge) const;

  Gpus gpus_;
  std::set<PciAddress> gpu_bridges_;
  std::map<PciAddress, std::pair<uint8_t, uint8_t>> buses_;  // first and last behind each bridge
};

}  // namespace gpuqual::diagnosis
