// Every PCIe link above a GPU must run at the speed and width that both its ends allow.
#include <fmt/format.h>

#include <algorithm>

#include "core/node/pcie.hpp"
#include "suites/inventory/audit.hpp"

namespace gpuqual {
namespace {

// Lines such as "0: 2.5GT/s, x8 310Mhz *". Reading them is a call to the GPU's firmware.
std::vector<LinkMode> read_link_levels(const sysfs::Path& device) {
  std::vector<LinkMode> levels;
  for (const std::string& line : split(read_text(device / "pp_dpm_pcie").value_or(""), "\n")) {
    const std::vector<std::string> words = split(line, " ,");
    if (words.size() < 3 || !words[2].starts_with('x')) continue;
    const auto lanes = static_cast<int>(parse_number(words[2].substr(1)).value_or(0));
    levels.push_back({std::strtod(words[1].c_str(), nullptr), lanes});
  }
  return levels;
}

// The least to which the firmware may take a link to save power. A speed or a width that all levels
// share saves nothing, and so excuses nothing.
LinkMode idle_floor(LinkMode allowed, const std::vector<LinkMode>& levels) {
  LinkMode floor = allowed;
  for (const LinkMode level : levels) {
    for (const LinkMode other : levels) {
      if (level.gigatransfers < other.gigatransfers)
        floor = lesser(floor, {level.gigatransfers, floor.lanes});
      if (level.lanes < other.lanes) floor = lesser(floor, {floor.gigatransfers, level.lanes});
    }
  }
  return floor;
}

bool reaches(LinkMode mode, LinkMode least) { return lesser(mode, least) == least; }

void judge_links(Audit& audit, const Gpu& gpu, const PciePath& path, const sysfs::Path& root) {
  for (const PcieLink& link : path.links) {
    const std::string name = fmt::format("the link from {} to {}", link.upper, link.lower);
    if (!link.current || !link.allowed) {
      audit.unread[gpu.device_pci()] = name + " shows no speed or width";
      continue;
    }
    audit.judge(gpu);
    if (reaches(*link.current, *link.allowed)) continue;
    const sysfs::Path device = sysfs::pci_device(gpu.device_pci(), root);
    const bool is_cards_own = &link == &path.links.back();
    if (is_cards_own &&
        reaches(*link.current, idle_floor(*link.allowed, read_link_levels(device)))) {
      audit.leave_out(gpu,
                      fmt::format("its link may be saving power at {}, which Transfer.* would tell",
                                  describe(*link.current)));
    } else {
      audit.fail(gpu, fmt::format("is behind {}, which runs at {} where both ends allow {}", name,
                                  describe(*link.current), describe(*link.allowed)));
    }
  }
}

std::optional<LinkMode> narrowest_allowed(const PciePath& path) {
  std::optional<LinkMode> narrowest;
  for (const PcieLink& link : path.links) {
    if (!link.allowed) return std::nullopt;
    const LinkMode mode = *link.allowed;
    if (!narrowest || mode.gigatransfers * mode.lanes < narrowest->gigatransfers * narrowest->lanes)
      narrowest = mode;
  }
  return narrowest;
}

// A slow slot is no fault of the link. It is worth a word only where the GPU's like have better.
void compare_slots(Audit& audit, const std::vector<std::pair<Gpu, LinkMode>>& slots) {
  const auto rate = [](const auto& slot) { return slot.second.gigatransfers * slot.second.lanes; };
  for (const auto& slot : slots) {
    const auto& best = *std::ranges::max_element(slots, {}, rate);
    if (rate(slot) >= rate(best)) continue;
    audit.warn(slot.first,
               fmt::format("has a path to the CPU that allows {}, where GPU {} has {}",
                           describe(slot.second), best.first.index, describe(best.second)));
  }
}

}  // namespace

Audit audit_pcie_links(const Inventory& node, const sysfs::Path& root) {
  Audit audit;
  for (const std::vector<Gpu>& group : devices_by_model(node.gpus)) {
    std::vector<std::pair<Gpu, LinkMode>> slots;
    for (const Gpu& gpu : group) {
      const PciePath path = read_pcie_path(gpu, root);
      if (path.links.empty()) audit.leave_out(gpu, path.why_none);
      judge_links(audit, gpu, path, root);
      if (const auto allowed = narrowest_allowed(path)) slots.emplace_back(gpu, *allowed);
    }
    compare_slots(audit, slots);
  }
  return audit;
}

}  // namespace gpuqual
