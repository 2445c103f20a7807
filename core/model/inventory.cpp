#include "core/model/inventory.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <utility>

#include "core/base/json.hpp"
#include "core/base/text.hpp"
#include "core/model/pci_address.hpp"

namespace gpuqual {
namespace {

bool has_name(const auto& gpu, const std::string& name) {
  return std::to_string(gpu.index) == name || gpu.pci == full_pci_address(name);
}

bool keeps_name(const AbsentGpu& gpu, const std::string& name) {
  const auto number = parse_number(name);
  const auto first = static_cast<uint64_t>(gpu.index);
  return has_name(gpu, name) || (number >= first && number < first + gpu.numbers);
}

// ROCr refuses an id that several GPUs share, as partitions do. It then takes the GPU's rank in
// KFD's order, among those that this process can open.
std::optional<std::string> rocr_name(const Gpu& gpu, const std::vector<Gpu>& all) {
  if (!gpu.unique_id.empty() && std::ranges::count(all, gpu.unique_id, &Gpu::unique_id) <= 1) {
    return "GPU-" + gpu.unique_id;
  }
  if (gpu.kfd_node == 0) return std::nullopt;
  return std::to_string(
      std::ranges::count_if(all, [&](const Gpu& other) { return other.kfd_node < gpu.kfd_node; }));
}

}  // namespace

const FindingKind& AbsentGpu::finding_kind() const {
  if (withheld) return kind::kGpuWithheld;
  return is_partition ? kind::kMissingPartition : kind::kMissingGpu;
}

std::string AbsentGpu::describe() const {
  return pci.empty() ? "a GPU " + reason : fmt::format("GPU {} at {} {}", index, pci, reason);
}

std::optional<std::string> AbsentGpu::address() const {
  return pci.empty() ? std::nullopt : std::optional(pci);
}

std::string describe_unsupported(const Gpu& gpu) {
  return fmt::format(
      "GPU {} at {} is a Radeon or an integrated GPU ({}), which gpuqual does not support yet",
      gpu.index, gpu.pci, gpu.gfx);
}

std::vector<Gpu> Inventory::in_runtime_order() const {
  std::vector<Gpu> all = gpus;
  for (const Gpu& gpu : unsupported) {
    if (gpu.hip_index) all.push_back(gpu);  // or else it cannot be opened
  }
  std::ranges::stable_sort(all, {}, &Gpu::kfd_node);
  return all;
}

std::vector<std::string> Inventory::addresses() const {
  std::vector<std::string> all = texts_of(gpus, &Gpu::pci);
  for (const Gpu& gpu : unsupported) all.push_back(gpu.pci);
  for (const AbsentGpu& gpu : absent) {
    if (gpu.address()) all.push_back(gpu.pci);
  }
  return all;
}

void Inventory::number_gpus() {
  std::multimap<std::string, std::pair<int*, int>> by_address;
  for (Gpu& gpu : gpus) by_address.insert({gpu.pci, {&gpu.index, 1}});
  for (Gpu& gpu : unsupported) by_address.insert({gpu.pci, {&gpu.index, 1}});
  // One without an address comes after all others.
  for (AbsentGpu& gpu : absent)
    by_address.insert({gpu.address().value_or("~"), {&gpu.index, gpu.numbers}});
  int next = 0;
  for (const auto& [pci, place] : by_address)
    *place.first = std::exchange(next, next + place.second);
  std::ranges::sort(absent, {}, &AbsentGpu::index);
}

bool Inventory::is_lost(const std::string& name) const {
  return std::ranges::any_of(
      absent, [&](const AbsentGpu& gpu) { return !gpu.withheld && keeps_name(gpu, name); });
}

const Gpu& Inventory::find(const std::string& name) const {
  std::vector<std::string> choices;
  for (const Gpu& gpu : gpus) {
    if (has_name(gpu, name)) return gpu;
    choices.push_back(fmt::format("{} ({})", gpu.index, gpu.pci));
  }
  for (const AbsentGpu& gpu : absent) {
    if (keeps_name(gpu, name)) throw std::invalid_argument(gpu.describe());
  }
  for (const Gpu& gpu : unsupported) {
    if (has_name(gpu, name)) throw std::invalid_argument(describe_unsupported(gpu));
  }
  throw std::invalid_argument(fmt::format("there is no GPU '{}'; this node has {}", name,
                                          gpus.empty() ? "none" : join_at_most(choices, 8)));
}

std::optional<std::string> Inventory::rocr_mask(const std::vector<Gpu>& shown) const {
  const std::vector<Gpu> all = in_runtime_order();
  std::vector<std::string> names;
  for (const Gpu& gpu : shown) {
    const auto name = rocr_name(gpu, all);
    if (!name) return std::nullopt;
    names.push_back(*name);
  }
  return join(names, ",");
}

GPUQUAL_JSON_FIELDS(AbsentGpu, index, pci, withheld, reason, is_partition, numbers, is_gone,
                    is_locked, is_for_guest)
GPUQUAL_JSON_FIELDS(Inventory, gpus, absent, unsupported, why_no_gpus, versions, amdgpu_parameters)

}  // namespace gpuqual
