// KFD's topology: node 0 is the host, and the GPUs follow in the order of their probes.
#include <unistd.h>

#include "emulator/sysfs/tree.hpp"

namespace gpuqual::vnode {
namespace {

constexpr unsigned kCpuMhz = 2450;
constexpr uint32_t kCoherentHostAccess = 0x10000000;
// There is no debugger here. The runtime would expect a queue's errors by way of its interface.
constexpr uint32_t kDebuggerFirmware = 0x20000000;

// The weights of xGMI links.
constexpr unsigned kHop = 15;
constexpr unsigned kHopWithinDevice = 13;

struct XgmiRoute {
  unsigned weight;
  unsigned least_mbps = 0;
  unsigned most_mbps = 0;
};

// The driver gives no bandwidth before MI200, nor for a route of more than one hop.
XgmiRoute xgmi_route(const NodeConfig& config, int from, int to) {
  const unsigned mbps = config.xgmi_mbps(from, to);
  if (config.device_of(from) == config.device_of(to)) return {kHopWithinDevice, mbps, mbps};
  if (config.partitions > 1) return {2 * kHopWithinDevice + kHop};
  if (config.xgmi_links(from, to) == 0) return {2 * kHop};
  if (!config.sku().since(Generation::kMi200)) return {kHop};
  return {kHop, config.sku().xgmi_mbps, mbps};
}

// KFD makes a hive of its own of a lone device that has partitions, or xGMI to the host.
uint64_t kfd_hive_id(const NodeConfig& config, int gpu) {
  const bool is_own_hive =
      config.hive_id(gpu) == 0 && (config.partitions > 1 || config.sku().xgmi_to_host);
  return is_own_hive ? config.pci(gpu).bus << 8 : config.hive_id(gpu);
}

// Writes the links of one node, and counts them.
class LinkWriter {
 public:
  LinkWriter(const Folder& node, size_t number)
      : direct_(node / "io_links"), indirect_(node / "p2p_links"), from_(number) {}

  void add_host_link(size_t to, const Sku& sku, bool atomics = true) {
    if (sku.shares_host_memory) {
      return add_xgmi(to, {kHopWithinDevice, kWithinDeviceMbps, kWithinDeviceMbps});
    }
    if (sku.xgmi_to_host) return add_xgmi(to, {kHop, sku.xgmi_mbps, sku.xgmi_mbps});
    add(direct_ / direct_count_++, kPcie, to, 20, 312, sku.chip.pcie_gigatransfers * 2000,
        (from_ == 0 ? kNonCoherent : kEnabled) | (atomics ? 0 : kNoAtomics));
  }
  void add_xgmi(size_t to, XgmiRoute route) {
    add(direct_ / direct_count_++, kXgmi, to, route.weight, route.least_mbps, route.most_mbps,
        kEnabled);
  }
  void add_through_host(size_t to) {
    add(indirect_ / indirect_count_++, kPcie, to, 40, 0, 0, kNonCoherent);
  }

  size_t direct_count() const { return direct_count_; }
  size_t indirect_count() const { return indirect_count_; }

 private:
  static constexpr unsigned kPcie = 2;
  static constexpr unsigned kXgmi = 11;
  static constexpr unsigned kEnabled = 1;
  static constexpr unsigned kNonCoherent = kEnabled | 2;
  static constexpr unsigned kNoAtomics = 4 | 8;

  void add(const Folder& link, unsigned type, size_t to, unsigned weight, unsigned least_mbps,
           unsigned most_mbps, unsigned flags) const {
    // clang-format off
    link.put({{"type", type}, {"version_major", 0}, {"version_minor", 0},
              {"node_from", from_}, {"node_to", to}, {"weight", weight},
              {"min_latency", 0}, {"max_latency", 0},
              {"min_bandwidth", least_mbps}, {"max_bandwidth", most_mbps},
              {"recommended_transfer_size", 0}, {"flags", flags}});
    // clang-format on
  }

  Folder direct_;
  Folder indirect_;
  size_t from_;
  size_t direct_count_ = 0;
  size_t indirect_count_ = 0;
};

enum HeapType : uint8_t { kSystemHeap, kVisibleVramHeap, kPrivateVramHeap };

void write_memory_bank(const Folder& node, HeapType heap, uint64_t bytes, unsigned bits,
                       unsigned mhz) {
  (node / "mem_banks/0")
      .put({{"heap_type", heap},
            {"size_in_bytes", bytes},
            {"flags", 0},
            {"width", bits},
            {"mem_clk_max", mhz}});
}

void write_host_node(const Folder& node, const NodeConfig& config) {
  const std::vector<int> order = config.kfd_order();
  LinkWriter links(node, 0);
  for (size_t number = 1; number <= order.size(); ++number) {
    links.add_host_link(number, config.sku());
  }
  node.put("gpu_id", 0);
  node.put("name", "");
  node / "caches";
  write_memory_bank(node, kSystemHeap, sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE), 64, 3200);
  Properties properties{{"cpu_cores_count", sysconf(_SC_NPROCESSORS_ONLN)},
                        {"simd_count", 0},
                        {"mem_banks_count", 1},
                        {"caches_count", 0},
                        {"io_links_count", links.direct_count()}};
  for (const char* key :
       {"p2p_links_count", "cpu_core_id_base", "simd_id_base", "gfx_target_version", "vendor_id",
        "device_id", "location_id", "domain", "drm_render_minor"}) {
    properties.emplace_back(key, 0);
  }
  const bool is_in_hive = config.sku().xgmi_to_host && !order.empty();
  properties.emplace_back("hive_id", is_in_hive ? kfd_hive_id(config, order.back()) : 0);
  properties.emplace_back("max_engine_clk_ccompute", kCpuMhz);
  node.put(properties);
}

// One entry for each level, where the driver has one for each cache.
size_t write_caches(const Folder& node, const Sku& sku, uint64_t first_simd) {
  std::vector<unsigned> kib{16, sku.chip.l2_kib};
  if (sku.is(Generation::kMi300)) kib = {32, sku.chip.l2_kib, 256 * 1024};
  for (size_t index = 0; index < kib.size(); ++index) {
    (node / "caches" / index)
        .put({{"processor_id_low", first_simd},
              {"level", index + 1},
              {"size", kib[index]},
              {"cache_line_size", sku.since(Generation::kMi200) ? 128 : 64},
              {"type", 9}});
  }
  return kib.size();
}

LinkWriter write_gpu_links(const Folder& node, const NodeConfig& config, size_t position) {
  const std::vector<int> order = config.kfd_order();
  const int gpu = order[position];
  LinkWriter links(node, position + 1);
  links.add_host_link(0, config.sku(), !config.fault(FaultKind::kNoPcieAtomics, gpu));
  for (size_t other = 0; other < order.size(); ++other) {
    if (other == position) continue;
    if (config.xgmi_mbps(gpu, order[other]) > 0) {
      links.add_xgmi(other + 1, xgmi_route(config, gpu, order[other]));
    } else if (!config.fault(FaultKind::kSmallBar, order[other])) {
      links.add_through_host(other + 1);
    }
  }
  return links;
}

void write_gpu_node(const Folder& node, const NodeConfig& config, size_t position) {
  const int gpu = config.kfd_order()[position];
  const Sku& sku = config.sku();
  const Chip& chip = sku.chip;
  const LinkWriter links = write_gpu_links(node, config, position);
  const unsigned location = config.pci(gpu).bus << 8;
  node.put("gpu_id", NodeConfig::kfd_id(gpu));
  const std::optional<Radeon> radeon = config.radeon(gpu);
  node.put("name", radeon ? radeon->kfd_name : chip.kfd_name);
  write_memory_bank(node,
                    config.fault(FaultKind::kSmallBar, gpu) ? kPrivateVramHeap : kVisibleVramHeap,
                    config.vram_bytes(gpu), chip.memory_bus_bits, sku.memory_mhz.back());
  const uint64_t first_simd = 0x80001000 + 0x1000 * position;
  node.put({
      {"cpu_cores_count", 0},
      {"simd_count", config.cus(gpu) * 4},
      {"mem_banks_count", 1},
      {"caches_count", write_caches(node, sku, first_simd)},
      {"io_links_count", links.direct_count()},
      {"p2p_links_count", links.indirect_count()},
      {"cpu_core_id_base", 0},
      {"simd_id_base", first_simd},
      {"max_waves_per_simd", chip.waves_per_simd},
      {"lds_size_in_kb", chip.lds_kib},
      {"gds_size_in_kb", 0},
      {"num_gws", 64},
      {"wave_front_size", radeon ? 32 : 64},
      {"array_count", chip.engines_per_xcd * config.xcds()},
      {"simd_arrays_per_engine", 1},
      {"cu_per_simd_array", chip.cu_slots_per_engine},
      {"simd_per_cu", 4},
      {"max_slots_scratch_cu", 32},
      {"gfx_target_version", radeon ? radeon->gfx_target_version : chip.gfx_target_version},
      {"vendor_id", 0x1002},
      {"device_id", config.device_id(gpu)},
      {"location_id", location | gpu % config.partitions},
      {"domain", config.pci(gpu).domain},
      {"drm_render_minor", kFirstRenderMinor + config.card(gpu).value()},
      {"hive_id", kfd_hive_id(config, gpu)},
      {"num_sdma_engines", kSdmaEngines},
      {"num_sdma_xgmi_engines", config.xgmi_sdma_engines()},
      {"num_sdma_queues_per_engine", sku.queues_per_sdma_engine()},
      {"num_cp_queues", kComputeQueueSlots},
      {"max_engine_clk_fcompute", sku.engine_mhz.back()},
      {"local_mem_size", 0},
      {"fw_version", config.mec_firmware(gpu)},
      {"capability",
       (chip.capability & ~kDebuggerFirmware) | (sku.xgmi_to_host ? kCoherentHostAccess : 0)},
      {"debug_prop", sku.is(Generation::kMi300) ? 1511 : 470},
      {"sdma_fw_version", chip.sdma_firmware},
      {"unique_id", config.unique_id(gpu)},
      {"num_xcc", config.xcds()},
      {"max_engine_clk_ccompute", kCpuMhz},
  });
}

}  // namespace

void write_kfd_topology(const Folder& topology, const NodeConfig& config) {
  const size_t gpus = config.kfd_order().size();
  // It counts the nodes that were added, and those that were removed.
  const size_t probed = config.probe_order().size();
  topology.put("generation_id", 1 + probed + (probed - gpus));
  topology.put("system_properties", "platform_oem 0\nplatform_id 0\nplatform_rev 0");
  write_host_node(topology / "nodes/0", config);
  for (size_t position = 0; position < gpus; ++position) {
    write_gpu_node(topology / "nodes" / (position + 1), config, position);
  }
}

}  // namespace gpuqual::vnode
