// What a run did not cover: a pass speaks only for the rest.
#pragma once

#include "core/judge/run.hpp"

namespace gpuqual {

struct CoverageGap {
  std::optional<Status> status;     // `skip` or `blocked`; none for what was never planned or seen
  std::vector<std::string> checks;  // empty if it concerns no check in particular
  std::string where;                // "GPUs 0-3, XNACK on"; empty for the whole run
  std::string reason;
};

// What could not run comes first.
std::vector<CoverageGap> coverage_gaps(const Run& run);

}  // namespace gpuqual
