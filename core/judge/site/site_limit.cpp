#include "core/judge/site/site_limit.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <set>

#include "core/base/spelling.hpp"
#include "core/base/text.hpp"
#include "core/base/toml_table.hpp"

namespace gpuqual {
namespace {

SiteLimit read_limit(const Table& table, const std::string& origin) {
  constexpr Bounds kAnyFigure{0, 1e12};
  SiteLimit limit{.skus = table.texts("sku"),
                  .partition = table.choice("partition", {"SPX", "DPX", "TPX", "QPX", "CPX"}),
                  .check = table.text("check"),
                  .measurement = table.text("measurement"),
                  .floor = table.number("floor", kAnyFigure),
                  .ceiling = table.number("ceiling", kAnyFigure),
                  .sibling_share = table.number("sibling_share", kSiblingShares),
                  .unit = table.text("unit"),
                  .source = origin + " " + table.place(),
                  .check_place = table.place("check"),
                  .measurement_place = table.place("measurement")};
  for (std::string& sku : limit.skus) sku = lower_case(sku);
  std::sort(limit.skus.begin(), limit.skus.end());
  if (const auto mode = table.choice("xnack", {"on", "off", "both"}); mode && mode != "both") {
    limit.xnack = mode == "on" ? Xnack::kOn : Xnack::kOff;
  }
  if (const auto reason = table.text("source")) limit.source += ", " + *reason;

  if (limit.floor || limit.ceiling) {
    table.require({"check", "measurement"});
  } else if (!limit.sibling_share) {
    throw table.error({}, "this limit sets nothing: give it a 'floor' or a 'ceiling'");
  }
  if (limit.ceiling && limit.floor > limit.ceiling) {
    throw table.error("ceiling", "the ceiling is below the floor, so no figure could pass");
  }
  return limit;
}

std::string scope_of(const SiteLimit& limit) {
  return lower_case(
      join({join(limit.skus), limit.partition.value_or(""), limit.check.value_or(""),
            limit.measurement.value_or(""), limit.xnack ? to_string(*limit.xnack) : ""},
           "\n"));
}

int narrowness(const SiteLimit& limit) {
  const auto is_exact = [](const std::optional<std::string>& pattern) {
    return pattern && pattern->find_first_of("*?[") == std::string::npos;
  };
  const std::array conditions = {
      !limit.skus.empty(),
      limit.partition.has_value(),
      limit.xnack.has_value(),
      limit.check.has_value(),
      is_exact(limit.check) && limit.check->find('.') != std::string::npos,
      is_exact(limit.measurement)};
  return std::ranges::count(conditions, true);
}

// With the suites, in the form of `pattern`, so that "Bandwith.*" finds its like.
std::vector<std::string> names_like(const std::string& pattern,
                                    const std::vector<CheckSpec>& checks) {
  std::set<std::string> names;
  for (const CheckSpec& spec : checks) {
    const std::string suite = suite_of(spec.name);
    names.insert(pattern.ends_with(".*") ? suite + ".*" : spec.name);
    if (pattern.find('.') == std::string::npos) names.insert(suite);
  }
  return {names.begin(), names.end()};
}

}  // namespace

bool SiteLimit::covers(const Gpu& gpu, const Case& which) const {
  // A GPU that cannot be partitioned is whole, as one in SPX is.
  const std::string mode = gpu.compute_partition.empty() ? "SPX" : gpu.compute_partition;
  return (skus.empty() || std::binary_search(skus.begin(), skus.end(), gpu.sku)) &&
         (!partition || lower_case(*partition) == lower_case(mode)) &&
         (!xnack || xnack == which.xnack) && (!check || names_check(*check, which.check));
}

bool SiteLimit::names(const std::string& figure) const {
  return !measurement || glob_matches(*measurement, figure);
}

bool SiteLimit::fits(const CheckSpec& spec) const {
  return std::ranges::any_of(spec.measures, [&](const std::string& declared) {
    return names(declared) || glob_matches(declared, *measurement);
  });
}

SiteLimits read_limits(const std::vector<Table>& tables, const std::string& origin) {
  SiteLimits limits;
  std::map<std::pair<std::string, std::string>, std::string> places;
  for (const Table& table : tables) {
    limits.push_back(read_limit(table, origin));
    for (const char* key : {"floor", "ceiling", "sibling_share"}) {
      if (!table.has(key)) continue;
      const auto [first, is_new] =
          places.try_emplace({scope_of(limits.back()), key}, table.place());
      if (is_new) continue;
      throw table.error(key, fmt::format("this {} is already set at {}", key, first->second));
    }
  }
  return limits;
}

const SiteLimit* find_limit(const SiteLimits& limits, LimitField field, const Gpu& gpu,
                            const Case& which, const std::string& figure) {
  const SiteLimit* found = nullptr;
  for (const SiteLimit& limit : limits) {
    if (!(limit.*field) || !limit.covers(gpu, which) || !limit.names(figure)) continue;
    if (found == nullptr || narrowness(limit) >= narrowness(*found)) found = &limit;
  }
  return found;
}

void require_known_figure(const SiteLimit& limit, const std::vector<CheckSpec>& checks) {
  const std::string pattern = limit.check.value_or("*");
  bool check_is_known = false;
  std::set<std::string> figures;
  for (const CheckSpec& spec : checks) {
    if (!names_check(pattern, spec.name)) continue;
    if (limit.fits(spec)) return;
    check_is_known = true;
    figures.insert(spec.measures.begin(), spec.measures.end());
  }
  if (!check_is_known) {
    throw std::runtime_error(limit.check_place + ": " +
                             unknown_name("check", pattern, names_like(pattern, checks)));
  }
  if (figures.empty()) {
    throw std::runtime_error(
        fmt::format("{}: '{}' measures nothing; `gpuqual list --json` gives each check's figures",
                    limit.check_place, pattern));
  }
  throw std::runtime_error(
      limit.measurement_place + ": " +
      unknown_name("measurement", *limit.measurement, {figures.begin(), figures.end()}));
}

}  // namespace gpuqual
