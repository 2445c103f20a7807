#include "core/node/slurm_job.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cstdlib>
#include <map>
#include <stdexcept>

#include "core/base/text.hpp"

namespace gpuqual {
namespace {

size_t items_in(const char* variable) {
  const char* list = variable == nullptr ? nullptr : getenv(variable);
  return list == nullptr ? 0 : split(list, ", ").size();
}

// Slurm gives each mask the job's list, so a shorter one is the user's. Slurm's own variables
// count the GPUs of the whole node.
const char* variable_that_lists_gpus(bool some_are_hidden) {
  const char* of_slurm = nullptr;
  for (const char* name : {"SLURM_JOB_GPUS", "SLURM_STEP_GPUS"}) {
    if (getenv(name) != nullptr) of_slurm = name;
  }
  for (const char* name : kGpuMasks) {
    if (getenv(name) != nullptr && items_in(name) >= items_in(of_slurm)) return name;
  }
  return some_are_hidden ? nullptr : of_slurm;
}

// As the runtime reads a mask: by rank in KFD's order, or by id.
std::vector<Gpu> gpus_named_by(const std::string& item, std::vector<Gpu> all) {
  if (const auto rank = parse_number(item))
    return *rank < all.size() ? std::vector{all[*rank]} : std::vector<Gpu>();
  std::erase_if(all, [&](const Gpu& gpu) { return lower_case(item) != "gpu-" + gpu.unique_id; });
  return all;
}

}  // namespace

bool is_in_slurm_job() { return getenv("SLURM_JOB_ID") != nullptr; }

size_t count_of_slurm_gpus() { return items_in(variable_that_lists_gpus(false)); }

std::vector<Gpu> gpus_of_slurm_job(const Inventory& node) {
  const bool some_are_hidden = std::ranges::any_of(node.absent, &AbsentGpu::withheld);
  const bool some_are_lost = !std::ranges::all_of(node.absent, &AbsentGpu::withheld);
  const char* variable = variable_that_lists_gpus(some_are_hidden);
  if (variable == nullptr || node.gpus.empty()) return node.gpus;

  const std::string list = getenv(variable);
  std::map<int, Gpu> given;
  bool all_are_found = true;
  for (const std::string& item : split(list, ", ")) {
    const std::vector<Gpu> named = gpus_named_by(item, node.in_runtime_order());
    for (const Gpu& gpu : named) given[gpu.index] = gpu;
    all_are_found = all_are_found && !named.empty();
  }
  const bool names_some = !given.empty();
  for (const Gpu& gpu : node.unsupported) given.erase(gpu.index);
  // Under a device cgroup, a mask may still have the whole node's numbers.
  if (some_are_hidden && !all_are_found) return node.gpus;
  // A lost GPU is a finding, and no mistake of the user's.
  if ((all_are_found && names_some) || some_are_lost) return values_of(given);
  throw std::runtime_error(
      fmt::format("this Slurm job has {}='{}', and the node has {}; ask Slurm for GPUs, or name "
                  "them with --gpus",
                  variable, list, counted(node.gpus.size(), "GPU")));
}

}  // namespace gpuqual
