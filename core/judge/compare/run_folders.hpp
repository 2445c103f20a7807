// Finding and reading many runs.
#pragma once

#include "core/judge/compare/digest.hpp"

namespace gpuqual {

struct RunFolders {
  std::vector<std::filesystem::path> runs;         // in the order given, and by name below that
  std::vector<std::filesystem::path> without_run;  // folders beside runs that hold none
  size_t in_first_place = 0;                       // how many of the runs
};

// Each of `places` is a run, or has runs below it at any depth; if not, this throws. A run that is
// reached twice, by whatever path, is listed once.
RunFolders find_runs(const std::vector<std::filesystem::path>& places);

// Also of a run that never ended. Throws, with the file and line, if it cannot be read.
RunDigest read_digest(const std::filesystem::path& folder);

// In the order given, on several threads. Throws if any cannot be read, and names those.
std::vector<RunDigest> read_digests(const std::vector<std::filesystem::path>& folders);

struct DistinctRuns {
  std::vector<RunDigest> runs;
  size_t in_first_place = 0;
  std::vector<std::string> copies;  // each that was left out: "b is a copy of a"
};

// Of runs that are the same in all that a digest holds, the first.
DistinctRuns read_distinct_runs(const RunFolders& folders);

// Throws if some runs are virtual and some are real.
void require_all_real_or_all_virtual(const std::vector<RunDigest>& runs);

}  // namespace gpuqual
