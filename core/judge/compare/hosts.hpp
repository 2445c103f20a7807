// Which runs are of the same machine.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "core/judge/compare/digest.hpp"

namespace gpuqual {

// In any letter case, and one of them may lack the domain.
bool names_same_host(const std::string& a, const std::string& b);

// For each run, a name that it shares with just the runs of its machine. The first `earlier` runs
// are those from before. A name that only one side has, as a pod's is, is followed by its cards.
std::vector<std::string> hosts_of(std::span<const RunDigest> runs, size_t earlier);

}  // namespace gpuqual
