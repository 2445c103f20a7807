// Holds one measurement to all its limits: the built-in one, and those of the site.
#pragma once

#include "core/judge/limits.hpp"
#include "core/judge/site/site.hpp"
#include "core/model/finding.hpp"

namespace gpuqual {

struct LimitLine {
  double value;
  std::string source;
};

// The limits of one figure. A floor or a ceiling in the site's configuration takes the place of the
// built-in lines on its side; a baseline's comes on top of them.
struct LimitsInForce {
  LimitsInForce(const std::optional<Limit>& limit, const Site& site, const Gpu& gpu,
                const Case& which, const std::string& figure);

  // The lines that the report shows: beyond them, the check fails.
  std::optional<LimitLine> floor() const;
  std::optional<LimitLine> ceiling() const;

  const SiteLimit* site_floor;    // null if there is none
  const SiteLimit* site_ceiling;  // likewise
  std::optional<Limit> built_in_floors;
  std::optional<LimitLine> warn_above;
};

// Gives `figure` its status, and the limits that the report shows.
std::vector<Breach> hold_to_limits(Measurement& figure, const std::optional<Limit>& built_in,
                                   const Site& site, const Gpu& gpu, const Case& which);

}  // namespace gpuqual
