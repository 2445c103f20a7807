// What a run says about the site's files: what they changed, and which of their limits did not act.
#pragma once

#include "core/judge/run.hpp"
#include "core/judge/site/site.hpp"

namespace gpuqual {

// Before the checks, of the GPUs under test.
std::vector<Finding> site_findings(const Site& site, const std::vector<Gpu>& gpus);

// After them: a limit that judged nothing must not look like one that was met.
std::vector<Finding> unused_limits(const Site& site, const Run& run,
                                   const std::vector<CheckSpec>& checks);

}  // namespace gpuqual
