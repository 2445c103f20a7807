#include "core/judge/breaches.hpp"

#include <fmt/format.h>

#include "core/base/text.hpp"
#include "core/judge/margins.hpp"

namespace gpuqual {

LimitsInForce::LimitsInForce(const std::optional<Limit>& limit, const Site& site, const Gpu& gpu,
                             const Case& which, const std::string& figure)
    : site_floor(site.tightest(&SiteLimit::floor, gpu, which, figure)),
      site_ceiling(site.tightest(&SiteLimit::ceiling, gpu, which, figure)) {
  if (!limit) return;
  const LimitField side = limit->warn_above ? &SiteLimit::ceiling : &SiteLimit::floor;
  if (site.configured(side, gpu, which, figure) != nullptr) return;
  if (limit->warn_above) {
    warn_above = {*limit->warn_above, limit->source};
  } else {
    built_in_floors = limit;
  }
}

std::optional<LimitLine> LimitsInForce::floor() const {
  if (built_in_floors &&
      (site_floor == nullptr || site_floor->floor < built_in_floors->fail_below)) {
    return LimitLine{built_in_floors->fail_below, built_in_floors->source};
  }
  if (site_floor == nullptr) return std::nullopt;
  return LimitLine{*site_floor->floor, site_floor->source};
}

std::optional<LimitLine> LimitsInForce::ceiling() const {
  if (site_ceiling == nullptr) return std::nullopt;
  return LimitLine{*site_ceiling->ceiling, site_ceiling->source};
}

std::vector<Breach> hold_to_limits(Measurement& figure, const std::optional<Limit>& built_in,
                                   const Site& site, const Gpu& gpu, const Case& which) {
  std::vector<Breach> breaches;
  const auto breach = [&](Breach::Of of, Status status, const char* relation, double limit,
                          const std::string& source) {
    figure.status = std::max(figure.status, status);
    breaches.push_back({of, status == Status::kFail ? Severity::kFail : Severity::kWarn,
                        fmt::format("{} is {} ({})", describe(figure),
                                    describe(Measurement{relation, limit, figure.unit}), source)});
  };
  if (figure.ranking) {
    figure.ranking->least_xnack_share =
        1 - margins_of(figure.ranking->steadiness).behind_xnack_off.value_or(1);
  }

  const LimitsInForce limits(built_in, site, gpu, which, figure.name);
  const SiteLimit* lower = limits.site_floor;
  const SiteLimit* upper = limits.site_ceiling;
  for (const SiteLimit* limit : {lower, upper}) {
    if (limit == nullptr || !limit->unit || lower_case(*limit->unit) == lower_case(figure.unit))
      continue;
    return {{Breach::Of::kUnit, Severity::kWarn,
             fmt::format("{} cannot be held to a limit in {} ({})", describe(figure), *limit->unit,
                         limit->source)}};
  }
  if (const std::optional<LimitLine> floor = limits.floor()) {
    figure.floor = floor->value;
    figure.floor_source = floor->source;
  }
  if (const std::optional<LimitLine> ceiling = limits.ceiling()) {
    figure.ceiling = ceiling->value;
    figure.ceiling_source = ceiling->source;
  }
  if (lower != nullptr && figure.value < lower->floor) {
    breach(Breach::Of::kSiteLimit, Status::kFail, "below the floor of", *lower->floor,
           lower->source);
  }
  if (upper != nullptr && figure.value > upper->ceiling) {
    breach(Breach::Of::kSiteLimit, Status::kFail, "above the ceiling of", *upper->ceiling,
           upper->source);
  }

  const std::optional<Limit>& floors = limits.built_in_floors;
  if (built_in && built_in->impossible_above && figure.value > *built_in->impossible_above) {
    figure.ranking.reset();  // its healthy siblings would seem slow
    breach(Breach::Of::kPossibility, Status::kBlocked, "above", *built_in->impossible_above,
           "more than the hardware can do, so the timing is wrong");
  } else if (floors && figure.value < floors->fail_below) {
    breach(Breach::Of::kBuiltInLimit, Status::kFail, "below the floor of", floors->fail_below,
           floors->source);
  } else if (floors && figure.value < floors->warn_below) {
    breach(Breach::Of::kBuiltInLimit, Status::kWarn, "below the warning line of",
           floors->warn_below, floors->source);
  } else if (limits.warn_above && figure.value > limits.warn_above->value) {
    breach(Breach::Of::kBuiltInLimit, Status::kWarn, "above the warning line of",
           limits.warn_above->value, limits.warn_above->source);
  }
  return breaches;
}

}  // namespace gpuqual
