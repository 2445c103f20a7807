#include "core/judge/breaches.hpp"

#include <fmt/core.h>

#include "core/base/text.hpp"
#include "core/judge/margins.hpp"

namespace gpuqual {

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

  const SiteLimit* lower = site.tightest(&SiteLimit::floor, gpu, which, figure.name);
  const SiteLimit* upper = site.tightest(&SiteLimit::ceiling, gpu, which, figure.name);
  for (const SiteLimit* limit : {lower, upper}) {
    if (limit == nullptr || !limit->unit || lower_case(*limit->unit) == lower_case(figure.unit))
      continue;
    return {{Breach::Of::kUnit, Severity::kWarn,
             fmt::format("{} cannot be held to a limit in {} ({})", describe(figure), *limit->unit,
                         limit->source)}};
  }
  if (lower != nullptr) {
    figure.floor = lower->floor;
    figure.floor_source = lower->source;
    if (figure.value < lower->floor)
      breach(Breach::Of::kSiteLimit, Status::kFail, "below the floor of", *lower->floor,
             lower->source);
  }
  if (upper != nullptr) {
    figure.ceiling = upper->ceiling;
    figure.ceiling_source = upper->source;
    if (figure.value > upper->ceiling)
      breach(Breach::Of::kSiteLimit, Status::kFail, "above the ceiling of", *upper->ceiling,
             upper->source);
  }

  if (!built_in) return breaches;
  if (built_in->impossible_above && figure.value > *built_in->impossible_above) {
    figure.ranking.reset();  // its healthy siblings would seem slow
    breach(Breach::Of::kPossibility, Status::kBlocked, "above", *built_in->impossible_above,
           "more than the hardware can do, so the timing is wrong");
    return breaches;
  }
  if (site.configured(&SiteLimit::floor, gpu, which, figure.name) != nullptr) return breaches;
  if (figure.floor < built_in->fail_below) {
    figure.floor = built_in->fail_below;
    figure.floor_source = built_in->source;
  }
  const bool fails = figure.value < built_in->fail_below;
  if (fails || figure.value < built_in->warn_below) {
    breach(Breach::Of::kBuiltInLimit, fails ? Status::kFail : Status::kWarn, "below the floor of",
           fails ? built_in->fail_below : built_in->warn_below, built_in->source);
  }
  return breaches;
}

}  // namespace gpuqual
