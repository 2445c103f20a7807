#include "core/profiles/profile.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>

#include "core/base/json.hpp"
#include "core/base/text.hpp"
#include "core/profiles/architecture.hpp"

namespace gpuqual {
namespace {

bool has(const std::vector<int>& values, int value) {
  return std::ranges::find(values, value) != values.end();
}

double gib_of(const Gpu& gpu) { return static_cast<double>(gpu.memory_bytes) / (1 << 30); }

// Drivers and firmware keep 16 to 320 MiB for themselves.
bool has_full_memory(const Gpu& gpu, const Profile& profile) {
  constexpr double kMostKeptShare = 0.01;
  constexpr double kMostKeptGib = 1;
  const double ecc_share = architecture_of(profile.gfx).ecc_share_of_memory;
  return std::ranges::any_of(profile.memory_gib, [&](int gib) {
    const double least = (1 - ecc_share) * gib - std::min(kMostKeptShare * gib, kMostKeptGib);
    return gib_of(gpu) >= least && gib_of(gpu) <= 1.01 * gib;
  });
}

int expected_compute_units(const Gpu& gpu, const Profile& profile) {
  return static_cast<int>(std::lround(profile.compute_units * profile.share_of(gpu)));
}

// The compute mode that gives each partition `xcds`; empty if there is none.
std::string mode_with(int xcds, int device_xcds) {
  for (const char* mode : {"SPX", "CPX", "DPX", "TPX", "QPX"}) {
    if (xcds * partitions_in_mode(mode, device_xcds).value_or(0) == device_xcds) return mode;
  }
  return "";
}

}  // namespace

const Profile* identify(const Gpu& gpu, const Profiles& profiles) {
  const auto distance = [&](const Profile& profile) {
    return std::pair(std::abs(expected_compute_units(gpu, profile) - gpu.compute_units),
                     !has_full_memory(gpu, profile));
  };
  const Profile* best = nullptr;
  for (const Profile& profile : profiles) {
    if (!has(profile.device_ids, gpu.device_id)) continue;
    if (!profile.revisions.empty() && !has(profile.revisions, gpu.revision)) continue;
    if (best == nullptr || distance(profile) < distance(*best)) best = &profile;
  }
  return best;
}

void apply_profile(Gpu& gpu, const Profiles& profiles) {
  const Profile* profile = identify(gpu, profiles);
  gpu.derived_profile = profile == nullptr;
  if (profile == nullptr) return;
  gpu.sku = profile->sku;
  gpu.sku_facts = {profile->dies, profile->xcds, profile->shares_host_memory};
  if (gpu.gfx.empty()) gpu.gfx = profile->gfx;  // old drivers do not say
  gpu.virtual_function |= has(profile->virtual_function_ids, gpu.device_id);
  if (gpu.compute_partition.empty() && profile->xcds > 1) {
    gpu.compute_partition = mode_with(gpu.xcds, profile->xcds);
  }
}

Profile derived_profile(const Gpu& gpu) {
  // CPX is a partition for each XCD, and no device has more than eight.
  const int partitions = partitions_in_mode(gpu.compute_partition, 8).value_or(1);
  Profile profile{.sku = gpu.sku,
                  .gfx = gpu.gfx,
                  .device_ids = {gpu.device_id},
                  .xcds = gpu.xcds * partitions,
                  .compute_units = gpu.compute_units * partitions,
                  .memory_gib = {static_cast<int>(std::ceil(gib_of(gpu)))},
                  .source = "its architecture, and the driver's figures"};
  const int transfers_per_clock = architecture_of(gpu.gfx).memory_transfers_per_clock.value_or(0);
  const double gbs = 1e-3 * transfers_per_clock * gpu.memory_clock_mhz * gpu.memory_bus_bits / 8;
  if (gbs > 0) profile.bandwidth_gbs = gbs;
  return profile;
}

std::string describe_derived_profile(const Gpu& gpu) {
  const Profile profile = derived_profile(gpu);
  const std::string rate =
      profile.bandwidth_gbs
          ? fmt::format("{:.0f} GB/s", *profile.bandwidth_gbs * profile.share_of(gpu))
          : "an unknown rate";
  return fmt::format("{}, {} CUs at {} MHz, {:.1f} GiB at {}", gpu.gfx, gpu.compute_units,
                     gpu.max_clock_mhz, gib_of(gpu), rate);
}

Profile profile_of(const Gpu& gpu, const Profiles& profiles) {
  const Profile* known = identify(gpu, profiles);
  return known != nullptr ? *known : derived_profile(gpu);
}

Gpu rated_gpu(const Profile& profile, const std::string& compute_mode,
              const std::string& memory_mode) {
  const int partitions = partitions_in_mode(compute_mode, profile.xcds).value_or(0);
  if (partitions == 0 || mode_with(profile.xcds / partitions, profile.xcds) != compute_mode) {
    throw std::invalid_argument(fmt::format("{} has no mode {}", profile.sku, compute_mode));
  }
  Gpu gpu{.sku = profile.sku,
          .gfx = profile.gfx,
          .compute_units = profile.compute_units / partitions,
          .xcds = profile.xcds / partitions,
          .device_id = profile.device_ids.front(),
          .max_clock_mhz = profile.clock_mhz,
          .pcie_gbs = profile.pcie_gbs,
          .sku_facts = SkuFacts{profile.dies, profile.xcds, profile.shares_host_memory}};
  if (profile.xcds > 1) {
    gpu.compute_partition = compute_mode;
    gpu.memory_partition = memory_mode;
  }
  return gpu;
}

bool is_known_device(uint64_t device_id, const Profiles& profiles) {
  return std::ranges::any_of(profiles, [&](const Profile& profile) {
    return has(profile.device_ids, static_cast<int>(device_id));
  });
}

std::vector<std::string> differences(const Gpu& gpu, const Profile& profile) {
  std::vector<std::string> found;
  if (gpu.gfx != profile.gfx) found.push_back(fmt::format("{}, not {}", gpu.gfx, profile.gfx));
  if (const int expected = expected_compute_units(gpu, profile); gpu.compute_units != expected) {
    found.push_back(fmt::format("{} CUs, not {}", gpu.compute_units, expected));
  }
  // What a partition, a guest or an APU reports depends on settings, and has no published figure.
  const bool size_is_fixed =
      !profile.shares_host_memory && !gpu.virtual_function && gpu.xcds == profile.xcds;
  if (size_is_fixed && gpu.memory_bytes > 0 && !has_full_memory(gpu, profile)) {
    found.push_back(fmt::format("{:.1f} GiB of memory, not {}", gib_of(gpu),
                                fmt::join(profile.memory_gib, " or ")));
  }
  return found;
}

NodeName NodeName::parse(const std::string& text, const Profiles& profiles) {
  std::string sku = lower_case(trimmed(text));
  uint64_t packages = 1;
  const size_t times = sku.find('x');
  if (const auto count = parse_number(sku.substr(0, times)); count && times != std::string::npos) {
    packages = *count;
    sku.erase(0, times + 1);
  }
  std::vector<std::string> choices;
  for (const Profile& profile : profiles) {
    if (profile.sku == sku && packages >= 1 && packages <= 1024) {
      return {static_cast<int>(packages), profile};
    }
    choices.push_back(profile.sku);
  }
  throw std::invalid_argument(
      fmt::format("'{}' is not a node: write [Nx]SKU, such as 4xmi250, with a SKU from {}", text,
                  join(choices)));
}

namespace {

std::map<std::string, double> packages_by_sku(const std::vector<Gpu>& gpus) {
  std::map<std::string, double> packages;
  for (const Gpu& gpu : gpus) packages[gpu.sku] += 1.0 * gpu.xcds / gpu.device_xcds() / gpu.dies();
  return packages;
}

}  // namespace

std::string describe_packages(const std::vector<Gpu>& gpus) {
  std::vector<std::string> found;
  for (const auto& [sku, count] : packages_by_sku(gpus))
    found.push_back(fmt::format("{:g}x{}", count, sku));
  return found.empty() ? "no GPU" : join(found, " and ");
}

std::optional<std::string> NodeName::mismatch(const std::vector<Gpu>& gpus) const {
  const std::map<std::string, double> found = packages_by_sku(gpus);
  bool same = found.contains(profile.sku);
  for (const auto& [sku, count] : found) {
    // A display GPU beside the accelerators does not change what node this is.
    if (sku != kUnknownSku) same = same && sku == profile.sku && std::abs(count - packages) < 1e-6;
  }
  if (same) return std::nullopt;
  return fmt::format("expected {}x{}, found {}", packages, profile.sku, describe_packages(gpus));
}

GPUQUAL_JSON_FIELDS(Profile, sku, gfx, device_ids, revisions, dies, xcds, compute_units, memory_gib,
                    shares_host_memory, bandwidth_gbs, source, stream_floors, floors_source,
                    virtual_function_ids, xgmi_required, peer_floor_one_way, peer_floor_both_ways,
                    clock_mhz, pcie_gbs, xgmi_gbs, may_have_xgmi_to_host, site_sources)

}  // namespace gpuqual
