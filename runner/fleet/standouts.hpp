// What stands out among the runs that ended. It is for a person to look at, and drains nothing.
#pragma once

#include "core/judge/compare/comparison.hpp"

namespace gpuqual::fleet {

// Points into `runs`, from which it drops the virtual ones if there are real ones.
RunComparison compare_whole_runs(std::vector<RunDigest>& runs);

// A line for each. It leaves out the nodes that failed, which have their own.
std::vector<std::string> describe_standouts(const RunComparison& comparison);

}  // namespace gpuqual::fleet
