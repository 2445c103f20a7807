// Finds a site's limits that are in the wrong unit, before any check runs.
#pragma once

#include <vector>

#include "core/judge/site/site_limit.hpp"

namespace gpuqual {

// Throws if one of `limits` would hold a figure that `checks` declare in another unit.
void require_right_units(const SiteLimits& limits, const std::vector<CheckSpec>& checks);

}  // namespace gpuqual
