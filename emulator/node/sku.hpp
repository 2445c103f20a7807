// The GPUs that a virtual node can have, as data.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

namespace gpuqual::vnode {

// Each generation has its own power firmware, and so its own sensors and controls.
enum class Generation : uint8_t { kVega10, kVega20, kMi100, kMi200, kMi300 };

struct Chip {
  Generation generation;
  std::string_view gfx;
  std::string_view kfd_name;
  unsigned gfx_target_version;
  unsigned engines_per_xcd;
  unsigned cu_slots_per_engine;
  unsigned waves_per_simd;
  unsigned lds_kib;
  unsigned l2_kib;
  uint32_t capability;
  unsigned mec_firmware;
  unsigned sdma_firmware;
  unsigned xgmi_sdma_engines;
  unsigned pcie_gigatransfers;
  unsigned pci_class;
  unsigned memory_bus_bits;
};

struct PcieLink {
  double gigatransfers;
  unsigned lanes;

  // Each way, after line coding.
  double gbps() const {
    return gigatransfers * lanes / 8 * (gigatransfers < 8 ? 0.8 : 128.0 / 130);
  }
  bool operator==(const PcieLink&) const = default;
};

// In degrees Celsius. The firmware throttles at the first; the driver shuts down at the second.
struct TemperatureLimits {
  unsigned critical;
  unsigned emergency;
};

struct ThermalLimits {
  TemperatureLimits edge, junction, memory;
};

// Figures are for one die, except power, which is for the package.
struct Sku {
  std::string_view name;
  std::string_view product;
  const Chip& chip;
  unsigned device_id;
  unsigned revision;
  unsigned dies;
  unsigned xcds;
  unsigned cus;
  unsigned vram_gib;
  double stream_gbps;  // what a good streaming kernel sustains
  std::vector<unsigned> engine_mhz;
  std::vector<unsigned> memory_mhz;
  unsigned idle_mhz;
  unsigned idle_watts;
  unsigned cap_watts;
  unsigned hive_size;         // the most GPUs that xGMI joins
  unsigned xgmi_mbps;         // between two packages, each way
  bool xgmi_to_host = false;  // in place of PCIe
  bool shares_host_memory = false;

  bool is(Generation generation) const { return chip.generation == generation; }
  bool since(Generation generation) const { return chip.generation >= generation; }
  bool has_ecc() const { return since(Generation::kVega20); }
  unsigned queues_per_sdma_engine() const { return is(Generation::kVega10) ? 2 : 8; }
  ThermalLimits thermal_limits() const;
  // The firmware keeps the last 16 MiB.
  uint64_t vram_bytes() const { return (uint64_t{vram_gib} * 1024 - 16) << 20; }
  PcieLink pcie() const { return {static_cast<double>(chip.pcie_gigatransfers), 16}; }
  // The PCI id of its virtual function, where one is known.
  std::optional<unsigned> virtual_function_id() const;
};

std::span<const Sku> skus();

}  // namespace gpuqual::vnode
