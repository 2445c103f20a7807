// One GPU as the driver presents it: a card, a die of an MI250, or a partition of an MI300.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "core/base/json_fwd.hpp"

namespace gpuqual {

using TextMap = std::map<std::string, std::string>;

constexpr const char* kHostEnd = "host";
constexpr const char* kUnknownSku = "unknown";

// What a GPU's profile says of the product that it is a part of.
struct SkuFacts {
  int dies = 1;  // GPUs in its package as bought
  int xcds = 1;  // of all partitions together
  bool shares_host_memory = false;
};

struct Gpu {
  int index = 0;    // rank in PCI order
  std::string pci;  // 0000:03:00.0
  std::string sku = kUnknownSku;
  std::string gfx;  // gfx90a; sm_90 on NVIDIA
  int compute_units = 0;
  int xcds = 1;
  std::string name;     // for people only: drivers disagree on it
  std::string package;  // the same for GPUs that share a power supply and a clock controller
  int device_id = 0;
  int revision = 0;
  std::string unique_id;  // hexadecimal; empty where the GPU has none
  uint64_t memory_bytes = 0;
  int max_clock_mhz = 0;
  int memory_clock_mhz = 0;
  int memory_bus_bits = 0;
  TextMap firmware;
  int numa_node = -1;   // -1 where the platform does not say
  double pcie_gbs = 0;  // the most that the driver expects of the slot, each way; 0 if unknown
  // By the other end: kHostEnd, or a device's PCI address. Each way; 0 if routed or not known.
  std::map<std::string, double> xgmi_gbs;
  std::string hive_id;  // hexadecimal, and the same for GPUs that xGMI joins; empty without xGMI
  std::optional<bool> host_atomics;   // whether the path to the host's memory carries atomics
  std::optional<uint64_t> bar_bytes;  // how much of the device's memory others can address
  bool derived_profile = false;       // no SKU has its id, so limits follow from its architecture
  bool virtual_function = false;      // of SR-IOV: the host keeps the links and the controls
  int partition = 0;                  // its rank in its device; only the first has sensors
  std::string compute_partition;      // SPX to CPX; empty where the GPU has no such modes
  std::string memory_partition;       // NPS1 to NPS8; likewise
  int kfd_node = 0;                   // the runtimes list GPUs in this order
  uint32_t kfd_id = 0;                // names it under /sys/class/kfd/kfd/proc
  int render_minor = 0;               // of /dev/dri/renderD*
  std::optional<SkuFacts> sku_facts;  // none without a profile, and in runs of release 1
  std::optional<int> hip_index;       // HIP's number for it while no mask is set

  // None where they are not known, as of a suspended GPU. The cap is that of the whole package.
  std::optional<int> power_cap_w;
  std::optional<int> default_power_cap_w;
  std::optional<std::string> performance_level;

  // Of the card, and so the same for its dies and partitions. None where the machine shows none.
  std::optional<std::string> serial;
  std::optional<std::string> part_number;
  std::optional<std::string> slot;  // "OAM 3", or the firmware's name for a PCIe slot

  int dies() const { return sku_facts ? sku_facts->dies : 1; }
  int device_xcds() const { return sku_facts ? sku_facts->xcds : xcds; }
  bool shares_host_memory() const { return sku_facts && sku_facts->shares_host_memory; }
  bool is_whole_device() const { return sku_facts && xcds == sku_facts->xcds; }
  bool is_partition() const { return !compute_partition.empty() && compute_partition != "SPX"; }
  bool is_amd() const { return gfx.starts_with("gfx"); }

  // The PCI function that has its sysfs files. Later partitions' addresses are not on the bus.
  std::string device_pci() const;
};

// How many partitions a device of `device_xcds` has in a compute mode; none if that is no mode.
std::optional<int> partitions_in_mode(const std::string& mode, int device_xcds);

// "HIP 2, renderD130": what other programs call it. Empty if that is not known.
std::string runtime_names(const Gpu& gpu);

// Whether `gpu` stands for its device among `all`, which is in PCI order.
bool is_first_listed(const Gpu& gpu, const std::vector<Gpu>& all);

GPUQUAL_DECLARE_JSON(SkuFacts);
GPUQUAL_DECLARE_JSON(Gpu);

}  // namespace gpuqual
