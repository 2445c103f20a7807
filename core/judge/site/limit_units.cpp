#include "core/judge/site/limit_units.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <stdexcept>

#include "core/base/text.hpp"

namespace gpuqual {
namespace {

// `figure` is as `spec` declares it, and so may be a glob.
bool holds_figure(const SiteLimit& limit, const CheckSpec& spec, const std::string& figure) {
  return (limit.floor || limit.ceiling) && names_check(*limit.check, spec.name) &&
         (limit.names(figure) || glob_matches(figure, *limit.measurement));
}

bool suits_unit(const SiteLimit& limit, const std::string& unit) {
  return !limit.unit || lower_case(*limit.unit) == lower_case(unit);
}

}  // namespace

void require_right_units(const SiteLimits& limits, const std::vector<CheckSpec>& checks) {
  struct Figure {
    const CheckSpec* spec;
    std::string name;
    std::string unit;
  };
  std::vector<Figure> declared;
  for (const CheckSpec& spec : checks) {
    for (const auto& [name, unit] : spec.units_by_figure()) declared.push_back({&spec, name, unit});
  }
  const auto serves = [](const SiteLimit& limit, const Figure& figure) {
    return suits_unit(limit, figure.unit) && holds_figure(limit, *figure.spec, figure.name);
  };
  for (const SiteLimit& limit : limits) {
    for (const Figure& figure : declared) {
      if (suits_unit(limit, figure.unit) || !holds_figure(limit, *figure.spec, figure.name))
        continue;
      // A limit for a whole suite may leave the one figure in another unit to a limit of its own.
      const auto is_served = [&](const Figure& other) { return serves(limit, other); };
      const auto serves_it = [&](const SiteLimit& other) { return serves(other, figure); };
      if (std::ranges::any_of(declared, is_served) && std::ranges::any_of(limits, serves_it))
        continue;
      throw std::runtime_error(fmt::format("{}: {} gives '{}' in {}, not in {}",
                                           limit.measurement_place, figure.spec->name, figure.name,
                                           figure.unit, *limit.unit));
    }
  }
}

}  // namespace gpuqual
