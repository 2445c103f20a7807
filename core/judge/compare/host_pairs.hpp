// Which earlier run each later run of a fleet is held against.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "core/judge/compare/comparison.hpp"

namespace gpuqual {

struct HostRuns {
  std::vector<const RunDigest*> before;
  std::vector<const RunDigest*> after;
  // Every later run is in one, so that a second try hides no failure. None if a side has no run.
  std::vector<RunPair> pairs;
};

// `hosts` is what hosts_of() gives.
std::vector<HostRuns> pair_by_host(std::span<const RunDigest> runs, const TwoFolders& folders,
                                   const std::vector<std::string>& hosts);

}  // namespace gpuqual
