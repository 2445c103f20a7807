// Which checks this build has, and which of them a run is for.
#pragma once

#include "core/model/check_spec.hpp"

namespace gpuqual {

// Asks gpuqual-suites, since the supervisor links no check.
BuildDescription describe_build();

struct Selection {
  std::vector<CheckSpec> checks;
  std::vector<std::string> unmatched_patterns;
};

// `filter` holds globs between commas or colons, in any letter case. As in GoogleTest, those after
// a '-' exclude. A suite's name stands for all its checks.
Selection select_checks(const std::vector<CheckSpec>& checks, Level level,
                        const std::string& filter);

// The same, but throws std::invalid_argument if a pattern, or all together, select nothing.
std::vector<CheckSpec> require_checks(const std::vector<CheckSpec>& checks, Level level,
                                      const std::string& filter);

}  // namespace gpuqual
