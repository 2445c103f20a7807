// What each fault needs of a node.
#include <algorithm>
#include <bit>

#include "emulator/node/config.hpp"

namespace gpuqual::vnode {
namespace {

using enum FaultKind;

// Why the node cannot have a fault of this kind at all; empty if it can.
std::string_view obstacle_to(const Fault& fault, const NodeConfig& config) {
  const auto is_any = [&](std::initializer_list<FaultKind> kinds) {
    return std::ranges::find(kinds, fault.kind) != kinds.end();
  };
  const Sku& sku = config.sku();
  const bool is_guest = config.has(kVirtualFunction);
  const std::pair<bool, std::string_view> obstacles[] = {
      {is_any({kBadMfma}) && !sku.since(Generation::kMi100), "has no matrix cores"},
      {is_any({kEccCorrectable, kEccUncorrectable, kRasUnreadable}) && !config.has_ras(),
       "reports no ECC"},
      {is_any({kEccCorrectable, kEccUncorrectable}) && sku.xgmi_to_host,
       "leaves memory errors to the host"},
      {is_any({kBadPages}) && config.bad_page_threshold() == 0, "retires no pages"},
      {(is_any({kDroppedHostAtomics, kHostLinkCorruption}) || fault.find("host") == 1) &&
           sku.shares_host_memory,
       "has no link to the host, whose memory it shares"},
      {is_any({kPcieDowntrain, kPcieReplays, kPastPcieReplays, kSmallBar, kNoPcieAtomics}) &&
           sku.xgmi_to_host,
       "has no link to the host over PCIe"},
      {fault.find("late") == 1 && (!sku.is(Generation::kMi300) || is_guest),
       "does not show the present state of its links"},
      {is_any({kMigrationCorruption, kNoMigration}) && sku.shares_host_memory,
       "migrates no page: its memory is the host's"},
      {is_any({kLostGpu}) && config.has(kNoDevice), "has no GPU to lose"},
      {is_any({kPeerCorruption}) && config.gpu_count() < 2, "has only one GPU"},
      {is_any({kMissingPartition}) && fault["count"] >= config.partitions,
       "has too few partitions; see --partition"},
      {is_any({kVirtualFunction}) && !sku.virtual_function_id(), "has no known virtual function"},
      {is_any({kPcieDowntrain, kPcieReplays, kPastPcieReplays, kSmiHang, kOddFirmware}) && is_guest,
       "hides that from a guest"},
      {is_any({kRadeon}) && (sku.dies > 1 || sku.xgmi_to_host || config.partitions > 1 || is_guest),
       "has no GPU that is a whole card of its own"},
      {is_any({kIommuTranslated}) && config.has(kIommuOff), "has its IOMMU turned off"},
  };
  const auto* const found =
      std::ranges::find_if(obstacles, [](const auto& row) { return row.first; });
  return found == std::end(obstacles) ? "" : found->second;
}

void require_two_places(const Fault& alias, uint64_t vram_bytes) {
  const uint64_t size = alias.whole("size");
  const uint64_t line = uint64_t{1} << alias.whole("bit");
  if (!std::has_single_bit(size) || size > line || alias.whole("offset") % size != 0) {
    reject("vram-alias: size must be a power of two, at most {}, that divides the offset", line);
  }
  if ((alias.whole("offset") | line) + size > vram_bytes) {
    reject("vram-alias: one place is beyond the GPU's {} bytes", vram_bytes);
  }
}

void require_slower_link(const Fault& downtrain, const NodeConfig& config) {
  constexpr std::array kSpeeds{2.5, 5.0, 8.0, 16.0, 32.0};
  const PcieLink link = config.host_link(downtrain.gpu);
  const PcieLink best = config.sku().pcie();
  if (!std::has_single_bit(link.lanes) || std::ranges::count(kSpeeds, link.gigatransfers) == 0) {
    reject("pcie-downtrain: width is 1, 2, 4, 8 or 16, and speed is 2.5, 5, 8, 16 or 32");
  }
  if (link == best || link.gigatransfers > best.gigatransfers) {
    reject("pcie-downtrain: the link must be below x16 at {} GT/s", best.gigatransfers);
  }
}

void require_xgmi_link(const Fault& down, NodeConfig healthy) {
  healthy.fault_count = 0;
  const std::vector<int> hive = healthy.hive(down.gpu);
  if (hive.empty()) reject("xgmi-down: GPU {} of {} has no xGMI link", down.gpu, healthy.name());
  if (down["peer"] < 0) return;
  const int peer = healthy.device_of(static_cast<int>(down["peer"]));
  if (peer == healthy.device_of(down.gpu) || std::ranges::count(hive, peer) == 0) {
    reject("xgmi-down: no xGMI link joins GPUs {} and {}", down.gpu, down["peer"]);
  }
}

void require_keys_in_range(const Fault& fault, const NodeConfig& config) {
  const std::string_view name = fault.type().name;
  const std::string_view sku = config.sku().name;
  const uint64_t bytes = config.vram_bytes(fault.gpu);
  if (const unsigned cus = config.cus(fault.gpu); fault.find("cu") >= cus) {
    reject("{}: there is no CU {}; {} has CUs 0 to {}", name, fault["cu"], sku, cus - 1);
  }
  if (fault.find("offset") >= bytes) {
    reject("{}: the offset is beyond the {} bytes of {}", name, bytes, sku);
  }
  if (fault.find("mib") >= bytes >> 20 ||
      fault.find("gib") >= config.sku().vram_bytes() / config.partitions >> 30) {
    reject("{}: that is all the memory of a GPU of {}, or more", name, config.name());
  }
  if (fault.find("failed") > config.bad_pages_at_start(fault.gpu)) {
    reject("{}: more pages have failed than are retired", name);
  }
  if (const auto peer = fault.find("peer"); peer == fault.gpu || peer >= config.gpu_count()) {
    reject("{}: peer is {}; it must be the number of another GPU of {}", name, *peer,
           config.name());
  }
}

}  // namespace

void require_fit(const Fault& fault, const NodeConfig& config) {
  if (const std::string_view obstacle = obstacle_to(fault, config); !obstacle.empty()) {
    reject("{}: this {} node {}", fault.type().name, config.name(), obstacle);
  }
  require_keys_in_range(fault, config);
  if (fault.kind == kCard && config.serial(fault.gpu) != fault.whole("serial")) {
    reject("card: GPU {} is a part of a card that already has another serial", fault.gpu);
  }
  if (fault.kind == kVramAlias) require_two_places(fault, config.vram_bytes(fault.gpu));
  if (fault.kind == kPcieDowntrain) require_slower_link(fault, config);
  if (fault.kind == kXgmiDown) require_xgmi_link(fault, config);
}

}  // namespace gpuqual::vnode
