// GPUs of one model must be alike.
#include <fmt/format.h>

#include <algorithm>
#include <functional>

#include "core/base/text.hpp"
#include "suites/inventory/audit.hpp"

namespace gpuqual {
namespace {

using Trait = std::function<std::string(const Gpu&)>;

// Those outside the largest party are odd. If there is no largest, nobody can be blamed. A GPU
// whose trait is empty, and so unknown, takes no part.
void outvote(Audit& audit, const std::vector<Gpu>& group, const std::string& name,
             const Trait& trait, bool fails) {
  std::map<std::string, std::vector<std::string>> parties;
  for (const Gpu& gpu : group) {
    if (!trait(gpu).empty()) parties[trait(gpu)].push_back(std::to_string(gpu.index));
  }
  if (parties.size() < 2) return;
  const auto size_of = [](const auto& party) { return party.second.size(); };
  const auto largest = std::ranges::max_element(parties, {}, size_of);
  if (std::ranges::count(parties, size_of(*largest), size_of) > 1) {
    const auto parts = texts_of(parties, [&](const auto& value, const auto& gpus) {
      return value + " on GPU " + join(gpus);
    });
    audit.flaws.push_back(
        {std::nullopt, fmt::format("GPUs differ in {}: {}", name, join(parts, "; ")), fails});
    return;
  }
  for (const Gpu& gpu : group) {
    if (trait(gpu).empty() || trait(gpu) == largest->first) continue;
    audit.add(gpu,
              fmt::format("has {} {}, where {} of its like have {}", name, trait(gpu),
                          size_of(*largest), largest->first),
              fails);
  }
}

// Faults take CUs away and add none, so the most are right however few have them. Counting by XCD
// compares partitions of any size.
void compare_compute_units(Audit& audit, const Gpu& model, const std::vector<Gpu>& all) {
  std::vector<Gpu> like = all;
  std::erase_if(like, [&](const Gpu& gpu) {
    return gpu.device_id != model.device_id || gpu.revision != model.revision;
  });
  const auto per_xcd = [](const Gpu& gpu) { return 1.0 * gpu.compute_units / gpu.xcds; };
  const Gpu& best = *std::ranges::max_element(like, {}, per_xcd);
  for (const Gpu& gpu : like) {
    if (per_xcd(gpu) >= per_xcd(best)) continue;
    audit.fail(gpu, fmt::format("has {} CUs, where GPU {} shows that it should have {:g}",
                                gpu.compute_units, best.index, per_xcd(best) * gpu.xcds));
    audit.flaws.back().whole_device = false;
  }
}

void compare_memory(Audit& audit, const std::vector<Gpu>& group) {
  constexpr double kLeastShare = 0.99;  // what the driver keeps for itself varies a little
  constexpr double kGib = 1 << 30;
  for (const Gpu& gpu : group) {
    if (gpu.virtual_function || gpu.memory_bytes == 0 || gpu.shares_host_memory()) continue;
    const auto larger = std::ranges::find_if(group, [&](const Gpu& other) {
      return other.xcds == gpu.xcds && other.memory_partition == gpu.memory_partition &&
             gpu.memory_bytes < kLeastShare * other.memory_bytes;
    });
    if (larger == group.end()) continue;
    audit.fail(gpu,
               fmt::format("has {:.1f} GiB of memory, where GPU {} has {:.1f}",
                           gpu.memory_bytes / kGib, larger->index, larger->memory_bytes / kGib));
  }
}

}  // namespace

Audit audit_siblings(const Inventory& node) {
  Audit audit;
  for (const std::vector<Gpu>& group : devices_by_model(node.gpus)) {
    const Gpu& first = group.front();
    if (group.size() == 1 &&
        std::ranges::count(node.gpus, first.device_pci(), &Gpu::device_pci) == 1) {
      audit.leave_out(first, kNoSibling);
      continue;
    }
    for (const Gpu& gpu : group) audit.judge(gpu);
    compare_compute_units(audit, first, node.gpus);
    compare_memory(audit, group);
    outvote(audit, group, "compute partition mode", &Gpu::compute_partition, true);
    outvote(audit, group, "memory partition mode", &Gpu::memory_partition, true);
  }
  return audit;
}

Audit audit_firmware(const Inventory& node) {
  Audit audit;
  for (const std::vector<Gpu>& group : devices_by_model(node.gpus)) {
    if (group.size() == 1) {
      audit.leave_out(group.front(), kNoSibling);
      continue;
    }
    std::set<std::string> parts;
    for (const Gpu& gpu : group) {
      for (const auto& [part, version] : gpu.firmware) parts.insert(part);
      if (gpu.firmware.empty()) {
        audit.unread[gpu.device_pci()] = "the driver shows no firmware version";
      } else {
        audit.judge(gpu);
      }
    }
    for (const std::string& part : parts) {
      const auto version = [&](const Gpu& gpu) {
        return gpu.firmware.contains(part) ? gpu.firmware.at(part) : "";
      };
      outvote(audit, group, part == "vbios" ? "VBIOS" : part + " firmware", version, false);
    }
  }
  return audit;
}

}  // namespace gpuqual
