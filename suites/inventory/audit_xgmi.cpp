// xGMI hives and their links, as the driver found them when it started.
#include <fmt/format.h>

#include <algorithm>

#include "core/base/text.hpp"
#include "core/model/pci_address.hpp"
#include "core/node/kfd_topology.hpp"
#include "core/node/pcie.hpp"
#include "core/profiles/architecture.hpp"
#include "fixtures/links/link_blame.hpp"
#include "suites/inventory/audit.hpp"

namespace gpuqual {
namespace {

using Hive = std::vector<Gpu>;

constexpr size_t kFullBoard = 8;

// A GPU without xGMI is a hive of its own.
std::vector<Hive> hives_of(const std::vector<Gpu>& group) {
  std::map<std::string, Hive> by_id;
  for (const Gpu& gpu : group)
    by_id[gpu.hive_id.empty() ? "none " + gpu.pci : gpu.hive_id].push_back(gpu);
  return values_of(by_id);
}

std::pair<size_t, bool> standing_of(const Hive& hive) {
  return {hive.size(), !hive.front().hive_id.empty()};
}

std::string numbers_in(const Hive& hive) {
  return join(texts_of(hive, [](const Gpu& gpu) { return std::to_string(gpu.index); }));
}

Flaw scattered(const std::vector<Hive>& hives, bool fails) {
  const auto parts = texts_of(hives, [](const Hive& hive) { return "(" + numbers_in(hive) + ")"; });
  return {
      std::nullopt,
      "xGMI does not join all the GPUs that it should; they form the groups " + join(parts, " "),
      fails};
}

// Where the board wires xGMI, all its GPUs form one hive.
void judge_board(Audit& audit, const std::vector<Hive>& hives, bool fails) {
  const Hive& main = *std::ranges::max_element(hives, {}, standing_of);
  if (main.size() < kFullBoard && std::ranges::count(hives, standing_of(main), standing_of) > 1) {
    return audit.flaws.push_back(scattered(hives, fails));
  }
  for (const Hive& hive : hives) {
    const bool may_be_second_board = main.size() >= kFullBoard && hive.size() > 1;
    if (&hive == &main || may_be_second_board) continue;
    for (const Gpu& gpu : hive)
      audit.add(gpu, "is not in the xGMI hive of GPU " + numbers_in(main), fails);
  }
}

// A bridge joins two cards or four, and the driver gives a hive only to a card that has one.
void judge_bridges(Audit& audit, const std::vector<Hive>& hives, bool fails) {
  const Hive* incomplete = nullptr;
  std::vector<Gpu> without_hive;
  std::vector<Gpu> alone_in_hive;
  for (const Hive& hive : hives) {
    if (hive.front().hive_id.empty()) {
      without_hive.push_back(hive.front());
      continue;
    }
    if (hive.size() == 1) alone_in_hive.push_back(hive.front());
    if (hive.size() == 3 || (hive.size() == 1 && incomplete == nullptr)) incomplete = &hive;
  }
  if (incomplete == nullptr) return;
  const bool left_for_own_hive = incomplete->size() == 3 && !alone_in_hive.empty();
  const std::vector<Gpu>& strays =
      left_for_own_hive || without_hive.empty() ? alone_in_hive : without_hive;
  if (strays.size() > 1) return audit.flaws.push_back(scattered(hives, fails));
  if (strays.empty() || strays.front().pci == incomplete->front().pci) return;
  audit.add(strays.front(),
            fmt::format("has no xGMI peer, while the hive of GPU {} lacks a member",
                        numbers_in(*incomplete)),
            fails);
}

std::optional<double> rate_between(const Gpu& from, const Gpu& to) {
  const auto link = from.xgmi_gbs.find(first_function(to.pci));
  return link == from.xgmi_gbs.end() ? std::nullopt : std::optional(link->second);
}

// KFD rates the links of whole GPUs only, and those of an MI250 differ from pair to pair.
bool is_in_even_mesh(const Gpu& gpu) { return gpu.dies() == 1 && gpu.is_whole_device(); }

// The rate that the link should have, or 0 where the driver's figures do not tell.
double rate_due(const Gpu& from, const Gpu& to, double best_in_hive) {
  constexpr double kWithinPackageGbs = 200;
  if (best_in_hive == 0) return 0;
  if (from.package == to.package) return kWithinPackageGbs;
  return is_in_even_mesh(from) && is_in_even_mesh(to) ? best_in_hive : 0;
}

LinkFault fault_between(const Gpu& from, const Gpu& to, const std::string& state) {
  return {from.index, to.index,
          fmt::format("xGMI between GPU {} and GPU {} {}", from.index, to.index, state)};
}

std::vector<LinkFault> faulty_links(const Hive& hive) {
  double best = 0;
  for (const Gpu& from : hive) {
    for (const Gpu& to : hive) best = std::max(best, rate_between(from, to).value_or(0));
  }
  std::vector<LinkFault> faults;
  for (auto from = hive.begin(); from != hive.end(); ++from) {
    for (auto to = from + 1; to != hive.end(); ++to) {
      const auto rate = std::min(rate_between(*from, *to), rate_between(*to, *from));
      const double due = rate_due(*from, *to, best);
      if (rate >= due) continue;
      const std::string state =
          rate > 0.0 ? fmt::format("carries {:g} GB/s, not {:g}", *rate, due) : "is down";
      faults.push_back(fault_between(*from, *to, state));
    }
  }
  return faults;
}

// The driver rates no link of an MI100, but counts hops, and a bridge joins every pair directly.
std::vector<LinkFault> routed_links(const Hive& hive, const sysfs::Path& root) {
  const auto routed = read_kfd_topology(root / kKfdNodes).routed;
  std::vector<LinkFault> faults;
  for (const Gpu& from : hive) {
    for (const Gpu& to : hive) {
      if (from.index < to.index && routed.contains({from.pci, to.pci}))
        faults.push_back(fault_between(from, to, "is down"));
    }
  }
  return faults;
}

// Those with the least, if others have more. A link that is lost costs both its ends.
bool blame_least(Audit& audit, const Hive& hive, const std::vector<double>& amounts,
                 const char* what) {
  const auto [least, most] = std::ranges::minmax(amounts);
  for (size_t i = 0; i < hive.size() && least < most; ++i) {
    if (amounts[i] == least)
      audit.fail(hive[i],
                 fmt::format("has {:g} {}, where others of its hive have {:g}", least, what, most));
  }
  return least < most;
}

// On a full board every die has as many neighbours, and every package as many links.
void compare_dies(Audit& audit, const Hive& hive) {
  std::vector<double> neighbours;
  std::map<std::string, double> package_gbs;
  for (const Gpu& from : hive) {
    neighbours.push_back(
        std::ranges::count_if(hive, [&](const Gpu& to) { return rate_between(from, to) > 0.0; }));
    for (const Gpu& to : hive)
      package_gbs[from.package] +=
          from.package == to.package ? 0 : rate_between(from, to).value_or(0);
  }
  if (blame_least(audit, hive, neighbours, "direct xGMI peers")) return;
  const auto totals =
      list_of<double>(hive, [&](const Gpu& gpu) { return package_gbs[gpu.package]; });
  blame_least(audit, hive, totals, "GB/s of xGMI from its package");
}

// Of a partitioned GPU only amdgpu's own file tells: a hexadecimal count for each hive member.
void compare_link_counts(Audit& audit, const Hive& hive, const sysfs::Path& root) {
  std::vector<double> totals;
  for (const Gpu& gpu : hive) {
    const auto counts = read_text(sysfs::pci_device(gpu.device_pci(), root) / "xgmi_num_links");
    if (!counts) {
      for (const Gpu& each : hive)
        audit.leave_out(each, "the driver does not count a partitioned GPU's links");
      return;
    }
    totals.push_back(0);
    for (const std::string& count : split(*counts, " \n"))
      totals.back() += parse_number("0x" + count).value_or(0);
  }
  blame_least(audit, hive, totals, "xGMI links");
}

void judge_hive(Audit& audit, const Hive& hive, const sysfs::Path& root) {
  std::vector<LinkFault> faults = faulty_links(hive);
  if (faults.empty() && architecture_of(hive.front().gfx).has_unrated_xgmi)
    faults = routed_links(hive, root);
  const std::vector<Suspect> suspects = find_suspects(faults);
  for (const Suspect& suspect : suspects) {
    audit.flaws.push_back(
        {std::ranges::find(hive, suspect.gpu, &Gpu::index)->pci, suspect.message});
  }
  if (!suspects.empty()) return;
  if (hive.front().dies() == 2) {
    if (hive.size() == kFullBoard) compare_dies(audit, hive);
  } else if (!hive.front().compute_partition.empty() &&
             !std::ranges::all_of(hive, is_in_even_mesh)) {
    compare_link_counts(audit, hive, root);
  }
}

void judge_model(Audit& audit, const std::vector<Gpu>& group, bool required, bool all_are_seen,
                 const sysfs::Path& root) {
  const std::vector<Hive> hives = hives_of(group);
  // A hypervisor may pass on any of a hive's GPUs, and leave xGMI off.
  const bool fails = !is_in_guest(group.front(), root);
  if (required) {
    judge_board(audit, hives, fails);
  } else if (all_are_seen) {
    judge_bridges(audit, hives, fails);
  }
  for (const Hive& hive : hives) {
    if (hive.size() > 1) judge_hive(audit, hive, root);
    for (const Gpu& gpu : hive) {
      if (required || hive.size() > 1) {
        audit.judge(gpu);
      } else {
        audit.leave_out(gpu, "the GPU has no xGMI bridge, and needs none");
      }
    }
  }
}

}  // namespace

Audit audit_xgmi(const Inventory& node, const Profiles& profiles, const sysfs::Path& root) {
  Audit audit;
  for (const std::vector<Gpu>& group : devices_by_model(node.gpus)) {
    if (group.size() == 1) {
      audit.leave_out(group.front(), kNoSibling);
    } else if (group.front().virtual_function) {
      for (const Gpu& gpu : group) audit.leave_out(gpu, "the host chooses a guest's xGMI peers");
    } else {
      judge_model(audit, group, profile_of(group.front(), profiles).xgmi_required,
                  node.absent.empty(), root);
    }
  }
  return audit;
}

}  // namespace gpuqual
