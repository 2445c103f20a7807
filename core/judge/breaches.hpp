// Holds one measurement to all its limits: the built-in one, and those of the site.
#pragma once

#include "core/judge/limits.hpp"
#include "core/judge/site/site.hpp"
#include "core/model/finding.hpp"

namespace gpuqual {

struct Breach {
  enum class Of {
    kUnit,  // the site's limit is in another one; this blocks the check
    kSiteLimit,
    kPossibility,  // no such hardware is that fast; this blocks it too
    kBuiltInLimit,
  };

  Of of;
  Severity severity;
  std::string message;
};

// Gives `figure` its status, and the limits that the report shows. A floor in the site's
// configuration takes the place of `built_in`; a baseline's comes on top of it.
std::vector<Breach> hold_to_limits(Measurement& figure, const std::optional<Limit>& built_in,
                                   const Site& site, const Gpu& gpu, const Case& which);

}  // namespace gpuqual
