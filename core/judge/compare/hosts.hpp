// Which runs are of the same machine.
#pragma once

#include <set>
#include <span>
#include <string>
#include <vector>

#include "core/judge/compare/digest.hpp"

namespace gpuqual {

// In lower case, and without a last dot.
std::string plain_host_name(const std::string& name);

// Among plain names, n01 is n01.rack1, unless there is also an n01.rack2.
std::string fullest_name(const std::string& name, const std::set<std::string>& all);

// In any letter case, and one of them may lack the domain.
bool names_same_host(const std::string& a, const std::string& b);

// For each run, a name that it shares with just the runs of its machine. The first `earlier` runs
// are those from before. A name that only one side has, as a pod's is, is followed by its cards.
std::vector<std::string> hosts_of(std::span<const RunDigest> runs, size_t earlier);

}  // namespace gpuqual
