#include "core/profiles/profile_table.hpp"

#include "core/base/text.hpp"

namespace gpuqual {
namespace {

constexpr std::string_view kSkusToml =
#include "skus.toml.inc"
    ;

constexpr Bounds kPciIds{0, 0xffff};
constexpr Bounds kBandwidthsGbs{1, 1e5};

void read_identity(const Table& table, Profile& profile) {
  const auto read_list = [&](const char* key, Bounds bounds, std::vector<int>& field) {
    if (table.has(key)) field = table.integers(key, bounds);
  };
  read_list("device_ids", kPciIds, profile.device_ids);
  read_list("virtual_function_ids", kPciIds, profile.virtual_function_ids);
  read_list("revisions", {0, 0xff}, profile.revisions);
  read_list("memory_gib", {1, 4096}, profile.memory_gib);
  if (profile.device_ids.empty()) throw table.error("device_ids", "'device_ids' is empty");
  if (profile.memory_gib.empty()) throw table.error("memory_gib", "'memory_gib' is empty");

  profile.gfx = lower_case(table.text("gfx").value_or(profile.gfx));
  if (!profile.gfx.starts_with("gfx") && !profile.gfx.starts_with("sm_")) {
    throw table.error("gfx", "'gfx' must be a target such as \"gfx90a\"");
  }
  profile.dies = table.integer("dies", {1, 16}).value_or(profile.dies);
  profile.xcds = table.integer("xcds", {1, 64}).value_or(profile.xcds);
  profile.compute_units = table.integer("compute_units", {1, 4096}).value_or(profile.compute_units);
  profile.shares_host_memory =
      table.flag("shares_host_memory").value_or(profile.shares_host_memory);
}

}  // namespace

std::vector<std::string> required_profile_keys() {
  return {"gfx", "device_ids", "compute_units", "memory_gib"};
}

std::vector<std::string> profile_keys() {
  std::vector<std::string> keys = required_profile_keys();
  keys.insert(keys.end(),
              {"virtual_function_ids", "revisions", "dies", "xcds", "shares_host_memory",
               "xgmi_required", "bandwidth_gbs", "stream_floors", "source"});
  return keys;
}

void read_profile(const Table& table, Profile& profile) {
  read_identity(table, profile);
  profile.xgmi_required = table.flag("xgmi_required").value_or(profile.xgmi_required);
  if (const auto peak = table.number("bandwidth_gbs", kBandwidthsGbs)) profile.bandwidth_gbs = peak;
  if (const std::optional<Table> floors = table.table("stream_floors")) {
    floors->allow_only({"copy", "mul", "add", "triad", "dot"});
    for (const std::string& kernel : floors->keys()) {
      profile.stream_floors[kernel] = *floors->number(kernel, kBandwidthsGbs);
    }
  }
}

const Profiles& built_in_profiles() {
  static const Profiles all = [] {
    std::vector<std::string> keys = profile_keys();
    keys.insert(keys.end(), {"floors_source", "peer_floor_one_way", "peer_floor_both_ways",
                             "clock_mhz", "pcie_gbs", "xgmi_gbs", "may_have_xgmi_to_host"});
    Profiles list;
    const Table file = Table::parse({"skus.toml", std::string(kSkusToml)});
    for (const std::string& sku : file.keys()) {
      const Table table = *file.table(sku);
      table.allow_only(keys);
      table.require(required_profile_keys());
      list.push_back(
          {.sku = sku,
           .source = table.text("source").value(),
           .floors_source = table.text("floors_source").value_or(""),
           .peer_floor_one_way = table.number("peer_floor_one_way", kBandwidthsGbs),
           .peer_floor_both_ways = table.number("peer_floor_both_ways", kBandwidthsGbs),
           .clock_mhz = table.integer("clock_mhz", {1, 1e4}).value_or(0),
           .pcie_gbs = table.number("pcie_gbs", kBandwidthsGbs).value_or(0),
           .xgmi_gbs = table.integers("xgmi_gbs", kBandwidthsGbs),
           .may_have_xgmi_to_host = table.flag("may_have_xgmi_to_host").value_or(false)});
      read_profile(table, list.back());
    }
    return list;
  }();
  return all;
}

}  // namespace gpuqual
