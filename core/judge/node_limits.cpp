#include "core/judge/node_limits.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <set>
#include <utility>

#include "core/base/json.hpp"
#include "core/base/text.hpp"
#include "core/judge/breaches.hpp"
#include "core/judge/link_limits.hpp"
#include "core/judge/margins.hpp"

namespace gpuqual {
namespace {

// What a check hands to hold_to_limits() for one of its figures.
struct BuiltInLimit {
  std::string check;
  std::string name;
  std::optional<Limit> limit;
  std::optional<std::string> path;
  bool is_steady = false;  // on a whole GPU
};

using BuiltInLimits = std::vector<BuiltInLimit>;

void add_gpu_limits(BuiltInLimits& all, const Gpu& gpu, const Profile& profile) {
  const auto add_steady = [&](const std::string& check, const char* name, const auto& limit) {
    all.push_back({.check = check, .name = name, .limit = limit, .is_steady = true});
  };
  for (const std::string kernel : {"Copy", "Mul", "Add", "Triad", "Dot"}) {
    add_steady("Bandwidth." + kernel, "bandwidth", stream_limit(gpu, profile, lower_case(kernel)));
  }
  add_steady("Compute.FmaFp32", "rate", fma_limit(gpu, Precision::kFp32));
  add_steady("Compute.FmaFp64", "rate", fma_limit(gpu, Precision::kFp64));
  add_steady("Compute.FmaFp16", "rate", fma_limit(gpu, Precision::kFp16));
  add_steady("Compute.DotInt8", "rate", fma_limit(gpu, Precision::kInt8));
  for (const std::string type : {"Fp64", "Fp32", "Fp16", "Bf16", "Int8", "Fp8"}) {
    add_steady("Matrix." + type, "rate", matrix_limit(gpu, lower_case(type)));
  }
  all.push_back({"Latency.Lds", "latency", latency_limit(gpu, "lds")});
  all.push_back({"Latency.L1", "latency", latency_limit(gpu, "l1")});
  all.push_back({"Latency.L2", "latency", latency_limit(gpu, "l2")});
  all.push_back({"Latency.InfinityCache", "latency", latency_limit(gpu, "infinity_cache")});
  all.push_back({"Latency.Hbm", "latency", latency_limit(gpu, "hbm")});
  all.push_back({"Launch.Latency", "round trip", round_trip_limit()});
  all.push_back({"Launch.Rate", "dispatch rate", dispatch_limit()});
  all.push_back({"Library.Sgemm", "multiply-adds", slow_silicon_limit(gpu)});
}

void add_host_limits(BuiltInLimits& all, Gpu gpu, const Profile& profile) {
  const auto add = [&](const std::optional<std::string>& path) {
    for (const char* name : {"host to device", "device to host"}) {
      all.push_back({"Transfer.Host", name, host_link_limit(gpu, profile), path});
    }
    all.push_back({"Transfer.Host", "both ways", host_link_limit(gpu, profile, Ways::kBoth), path});
  };
  if (profile.shares_host_memory) return add(std::nullopt);
  add(fmt::format("PCIe of {:g} GB/s", gpu.pcie_gbs));
  if (!profile.may_have_xgmi_to_host) return;
  gpu.xgmi_gbs[kHostEnd] = 0;
  add("Infinity Fabric");
}

// One way in which two devices of a node may be joined.
struct PeerPath {
  std::string name;
  std::optional<double> xgmi_gbs;  // as in a Gpu; none over PCIe
  bool crosses_numa_nodes = false;
};

std::vector<PeerPath> peer_paths(const NodeName& node, const Gpu& gpu) {
  const Profile& profile = node.profile;
  const auto rated = [](int gbs) { return PeerPath{fmt::format("xGMI of {} GB/s", gbs), gbs}; };
  // The most links are those between the dies of a package.
  if (node.packages == 1) {
    if (profile.dies == 1 || profile.xgmi_gbs.empty()) return {};
    return {rated(profile.xgmi_gbs.back())};
  }
  std::vector<PeerPath> paths;
  // The driver gives no rate between partitions, nor between dies that have no link of their own.
  if (gpu.is_whole_device()) paths = list_of<PeerPath>(profile.xgmi_gbs, rated);
  if (architecture_of(gpu.gfx).has_unrated_xgmi || profile.dies > 1 ||
      (profile.xgmi_required && paths.empty())) {
    paths.push_back({"xGMI with no rate from the driver", 0});
  }
  if (!profile.xgmi_required) {
    paths.push_back({"PCIe within a NUMA node"});
    paths.push_back({"PCIe between NUMA nodes", std::nullopt, true});
  }
  return paths;
}

void add_peer_limits(BuiltInLimits& all, const NodeName& node, Gpu from, const PeerPath& path) {
  const Profile& profile = node.profile;
  from.numa_node = 0;
  Gpu to = from;
  to.pci = "0000:01:00.0";
  if (path.crosses_numa_nodes) to.numa_node = 1;
  if (path.xgmi_gbs) from.xgmi_gbs[to.pci] = *path.xgmi_gbs;
  const std::vector<Gpu> peers(node.packages * profile.dies - 1, to);
  for (const auto& [check, mover] :
       {std::pair{"Peer.CopyEngine", Mover::kCopyEngine}, {"Peer.Kernel", Mover::kKernel}}) {
    all.push_back({check, "GPU * to GPU *", peer_link_limit(from, profile, to, mover, Ways::kOne),
                   path.name});
    all.push_back({check, "GPU * with GPU *",
                   peer_link_limit(from, profile, to, mover, Ways::kBoth), path.name});
    all.push_back({check, "GPU * to all", all_to_all_limit(from, profile, peers, mover),
                   path.name + " as the slowest link"});
  }
}

// The figures of `spec` that the site has a floor or a ceiling for, each by its narrowest name.
std::set<std::string> figures_with_site_limits(const Site& site, const Gpu& gpu,
                                               const CheckSpec& spec) {
  std::set<std::string> names;
  const auto add_from = [&](const SiteLimits& limits) {
    for (const SiteLimit& limit : limits) {
      if (!limit.measurement || !limit.covers(gpu, {spec.name, {}, limit.xnack})) continue;
      for (const std::string& declared : spec.measures) {
        if (limit.names(declared)) {
          names.insert(declared);
        } else if (glob_matches(declared, *limit.measurement)) {
          names.insert(*limit.measurement);
        }
      }
    }
  };
  if (site.config) add_from(site.config->limits);
  if (site.baseline) add_from(site.baseline->limits_of(gpu));
  return names;
}

// Those of `all` that are for `spec`, and after them the figures that only the site has named.
BuiltInLimits figures_of(const CheckSpec& spec, const BuiltInLimits& all, const Site& site,
                         const Gpu& gpu) {
  BuiltInLimits own = all;
  std::erase_if(own, [&](const BuiltInLimit& one) { return one.check != spec.name || !one.limit; });
  BuiltInLimits figures = own;
  for (const std::string& name : figures_with_site_limits(site, gpu, spec)) {
    const auto is_named = [&](const BuiltInLimit& one) { return glob_matches(name, one.name); };
    if (std::ranges::any_of(own, is_named)) continue;
    const size_t before = figures.size();
    for (BuiltInLimit wider : own) {
      if (!glob_matches(wider.name, name)) continue;
      wider.name = name;
      figures.push_back(wider);
    }
    if (figures.size() == before) figures.push_back({spec.name, name});
  }
  return figures;
}

// None if no line is in force.
std::optional<NodeLimit> lines_of(const BuiltInLimit& figure, const Site& site, const Gpu& gpu,
                                  const Case& which) {
  const LimitsInForce limits(figure.limit, site, gpu, which, figure.name);
  NodeLimit row{.check = figure.check, .name = figure.name, .path = figure.path};
  std::vector<std::string> sources;
  const auto set = [&](std::optional<double>& field, const LimitLine& line) {
    field = line.value;
    if (std::ranges::count(sources, line.source) == 0) sources.push_back(line.source);
  };
  const std::optional<LimitLine> floor = limits.floor();
  const std::optional<LimitLine> ceiling = limits.ceiling();
  // A built-in floor of 0 belongs to a limit that only warns.
  if (floor && (floor->value > 0 || !limits.built_in_floors)) set(row.fail_below, *floor);
  if (const auto& own = limits.built_in_floors; own && own->warn_below > floor->value) {
    set(row.warn_below, {own->warn_below, own->source});
  }
  if (ceiling) set(row.fail_above, *ceiling);
  if (limits.warn_above && (!ceiling || limits.warn_above->value < ceiling->value)) {
    set(row.warn_above, *limits.warn_above);
  }
  row.source = join(sources, "; and ");
  return sources.empty() ? std::nullopt : std::optional(row);
}

double sibling_share_of(const Site& site, const Gpu& gpu, const Case& which,
                        const std::string& figure) {
  const SiteLimit* own = site.configured(&SiteLimit::sibling_share, gpu, which, figure);
  return own != nullptr ? *own->sibling_share
                        : 1 - margins_of(Steadiness::kSteady).behind_siblings.value_or(1);
}

}  // namespace

std::vector<NodeLimit> limits_of_node(const NodeName& node, const Gpu& gpu, const Site& site,
                                      const std::vector<CheckSpec>& checks) {
  BuiltInLimits built_in;
  add_gpu_limits(built_in, gpu, node.profile);
  add_host_limits(built_in, gpu, node.profile);
  for (const PeerPath& path : peer_paths(node, gpu)) add_peer_limits(built_in, node, gpu, path);
  const bool has_siblings = gpu.is_whole_device() && node.packages * node.profile.dies > 1;

  std::vector<NodeLimit> rows;
  for (const CheckSpec& spec : checks) {
    for (const BuiltInLimit& figure : figures_of(spec, built_in, site, gpu)) {
      const auto in_mode = [&](Xnack mode) {
        const Case which{
            spec.name, {}, gpu.is_amd() ? spec.only_xnack.value_or(mode) : std::optional<Xnack>()};
        std::optional<NodeLimit> row = lines_of(figure, site, gpu, which);
        if (!row) return row;
        row->unit = spec.unit_of(figure.name);
        if (has_siblings && figure.is_steady) {
          row->sibling_share = sibling_share_of(site, gpu, which, figure.name);
        }
        return row;
      };
      std::optional<NodeLimit> off = in_mode(Xnack::kOff);
      std::optional<NodeLimit> on = in_mode(Xnack::kOn);
      const bool modes_differ = off != on;
      if (off && modes_differ) off->xnack = Xnack::kOff;
      if (off) rows.push_back(*off);
      if (on && modes_differ) {
        on->xnack = Xnack::kOn;
        rows.push_back(*on);
      }
    }
  }
  return rows;
}

GPUQUAL_JSON_FIELDS(NodeLimit, check, name, unit, fail_below, warn_below, fail_above, warn_above,
                    source, path, xnack, sibling_share)

}  // namespace gpuqual
