// What a virtual node consists of, and what follows from that: addresses, order, links and modes.
#pragma once

#include <fmt/format.h>

#include <array>
#include <cstdint>
#include <optional>
#include <span>
#include <stdexcept>
#include <string>
#include <vector>

#include "emulator/node/faults.hpp"
#include "emulator/node/parameters.hpp"
#include "emulator/node/sku.hpp"

namespace gpuqual::vnode {

// GPUs are numbered in PCI order. Where a place may also be the host, that is kHost.
constexpr int kMaxGpus = 64;
constexpr int kHost = kMaxGpus;
constexpr int kMaxDevices = 16;
constexpr size_t kMaxFaults = 64;
constexpr int kFirstRenderMinor = 128;
constexpr uint64_t kSmallBarBytes = 256 << 20;
constexpr unsigned kWithinDeviceMbps = 819'200;
// Of each GPU, for all processes together.
constexpr unsigned kSdmaEngines = 2;
constexpr unsigned kComputeQueueSlots = 24;

struct PciAddress {
  unsigned domain = 0;
  unsigned bus = 0;
  unsigned device = 0;
  unsigned function = 0;

  std::string text() const;
};

struct Radeon {
  static constexpr unsigned kPciClass = 0x030000;

  unsigned device_id;
  unsigned gfx_target_version;
  std::string_view kfd_name;
};

// In the order of amdgpu's user_partt_mode.
constexpr std::array<std::string_view, 5> kPartitionModes{"SPX", "DPX", "TPX", "QPX", "CPX"};

// Plain data, since all processes of a node share it.
//
// A GPU is what KFD lists. A device is a PCI function: one GPU, or several if it is cut into
// partitions. It goes by the number of its first GPU.
struct NodeConfig {
  size_t sku_index = 0;
  int packages = 1;
  int partitions = 1;         // of each device
  uint64_t first_serial = 1;  // of the cards that no `card` names
  Parameters parameters;
  std::array<char, 32> driver_version{"6.12.12"};  // empty: the kernel's own, which has none
  std::array<Fault, kMaxFaults> fault_slots{};
  size_t fault_count = 0;
  uint64_t off_bus = 0;  // a bit for each device; the only part that changes while a node runs

  const Sku& sku() const { return skus()[sku_index]; }
  std::string name() const;
  int gpu_count() const;
  int device_of(int gpu) const { return gpu == kHost ? kHost : gpu - gpu % partitions; }
  std::vector<int> devices() const;
  std::string_view partition_mode() const;

  std::span<const Fault> faults() const { return {fault_slots.data(), fault_count}; }
  const Fault* fault(FaultKind kind, int gpu) const;
  bool has(FaultKind kind) const;
  // A key of the GPU's fault of this kind, or `otherwise` if it has none.
  double fault_key(FaultKind kind, int gpu, std::string_view key, double otherwise) const;

  unsigned xcds() const { return sku().xcds / partitions; }
  unsigned xgmi_sdma_engines() const;
  unsigned cus(int gpu) const;
  uint64_t vram_bytes(int gpu) const;
  unsigned device_id(int gpu) const;
  // What the bus and KFD show of a GPU that is not of the node's SKU, if this is one.
  std::optional<Radeon> radeon(int gpu) const;
  unsigned mec_firmware(int gpu) const;
  std::string vbios(int gpu) const;
  bool has_ras() const;
  unsigned bad_page_threshold() const;  // 0: no page is retired
  unsigned bad_pages_at_start(int gpu) const;

  PciAddress pci(int gpu) const;
  PciAddress root_port(int gpu) const;
  bool was_never_on_bus(int gpu) const;
  bool is_off_bus(int gpu) const;
  void take_off_bus(int gpu);
  // The GPUs that the driver took when it started, in the order of their DRM nodes.
  std::vector<int> probe_order() const;
  // Those that it still has. KFD numbers its nodes anew when one leaves.
  std::vector<int> kfd_order() const;
  int kfd_node(int gpu) const;
  std::optional<int> card(int gpu) const;
  // An MI300 has a DRM node for each partition that it could have.
  int cards_of_device(int gpu) const;
  std::optional<int> gpu_with_card(int number) const;
  static uint32_t kfd_id(int gpu) { return (11293 + 3571 * gpu) % 65521; }
  std::optional<int> gpu_with_kfd_id(uint32_t id) const;
  // Both go with a card from slot to slot. The dies of a card share its serial, but not an id.
  uint64_t serial(int gpu) const;
  uint64_t unique_id(int gpu) const;
  // The die that has the package's power sensor and cap.
  int primary_die(int gpu) const { return gpu - gpu % static_cast<int>(sku().dies); }

  // From the root port to the card, as it has trained.
  PcieLink host_link(int gpu) const;
  // The devices that xGMI joins to this GPU's, with it. Empty outside any hive.
  std::vector<int> hive(int gpu) const;
  uint64_t hive_id(int gpu) const;  // 0 outside any hive
  // Between two devices of a hive; 0 if data has to go by way of a third.
  unsigned xgmi_links(int from, int to) const;
  // Each way; 0 if xGMI does not join the two.
  unsigned xgmi_mbps(int from, int to) const;
  bool share_hive(int gpu, int other) const { return gpu == other || xgmi_mbps(gpu, other) > 0; }
  // For each other device of the board, whether the link to it is up now.
  std::vector<bool> xgmi_ports(int gpu) const;

  bool xnack_allowed() const;
  bool xnack_by_default() const { return xnack_allowed() && parameters["noretry"] == 0; }
  bool runtime_pm() const;
};

// Reads `[Nx]SKU`, `--driver` values and `--inject` values. Throws std::invalid_argument, with a
// message for the user.
NodeConfig parse_node(const std::string& node, const std::vector<std::string>& parameters = {},
                      const std::vector<std::string>& faults = {});

template <class... Args>
[[noreturn]] void reject(fmt::format_string<Args...> format, Args&&... args) {
  throw std::invalid_argument(fmt::format(format, std::forward<Args>(args)...));
}

// Throws std::invalid_argument, with a message for the user.
void require_fit(const Fault& fault, const NodeConfig& config);

}  // namespace gpuqual::vnode
