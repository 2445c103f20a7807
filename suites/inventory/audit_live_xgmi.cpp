// The present state of xGMI links. KFD's topology has only what the driver found when it started.
#include <fmt/format.h>

#include <algorithm>

#include "core/profiles/architecture.hpp"
#include "suites/inventory/audit.hpp"

namespace gpuqual {
namespace {

// A virtual function reads every link as down.
bool may_show_link_states(const Gpu& gpu) {
  return !gpu.hive_id.empty() && !gpu.virtual_function &&
         !architecture_of(gpu.gfx).lacks_xgmi_link_states;
}

using LinksUp = std::vector<std::pair<Gpu, int>>;

// A port that is down proves nothing alone, since the driver does not say which ports are wired.
// But each device has a link to every other. A lost link costs both its ends, and a device that
// loses several has the fewest.
void blame_fewest_links(Audit& audit, const LinksUp& hive) {
  const auto [fewest, most] = std::ranges::minmax(hive, {}, &LinksUp::value_type::second);
  const int peers = static_cast<int>(hive.size()) - 1;
  for (const auto& [gpu, count] : hive) {
    if (most.second == 0) audit.unread[gpu.device_pci()] = "no xGMI link of its hive reads as up";
    if (most.second == 0 || count > fewest.second) continue;
    if (count < most.second) {
      audit.fail(gpu, fmt::format("has {} of its xGMI links up, where GPU {} has {}", count,
                                  most.first.index, most.second));
    } else if (count < peers) {
      audit.fail(gpu, fmt::format("has {} of its xGMI links up, for {} peers", count, peers));
    }
  }
}

}  // namespace

void audit_live_xgmi(Audit& audit, const Inventory& node,
                     const std::function<std::optional<int>(const Gpu&)>& links_up) {
  // With a device missing, the others' counts differ with no further loss.
  const bool is_broken = std::ranges::any_of(audit.flaws, &Flaw::fails);
  std::map<std::string, LinksUp> hives;
  std::vector<Gpu> silent;
  for (const Gpu& gpu : node.gpus) {
    if (!may_show_link_states(gpu) || !is_first_listed(gpu, node.gpus) ||
        !audit.judged.contains(gpu.device_pci())) {
      continue;
    }
    if (is_broken) {
      audit.leave_out(gpu, "links lost since the driver started, as some were missing by then");
    } else if (const std::optional<int> count = links_up(gpu)) {
      hives[gpu.hive_id].emplace_back(gpu, *count);
    } else {
      silent.push_back(gpu);
    }
  }
  for (const Gpu& gpu : silent) {
    if (hives.contains(gpu.hive_id)) {
      audit.unread[gpu.device_pci()] =
          "the state of its xGMI links cannot be read, unlike its peers'";
    } else {
      audit.leave_out(gpu, "the driver does not tell of links that were lost since it started");
    }
  }
  for (const auto& [id, hive] : hives) blame_fewest_links(audit, hive);
}

}  // namespace gpuqual
