// A comparison in words, the same in every format.
#pragma once

#include <set>

#include "core/judge/compare/comparison.hpp"

namespace gpuqual {

// "n01 (fleet/n01)" or "n01 (fleet/n01), GPU 2 (0000:43:00.0)". Host names can repeat.
std::string describe(RunPart part);
// "GPU 2 (0000:43:00.0)" or "node"
std::string describe_within_run(RunPart part);
// "Bandwidth.Triad, XNACK on"
std::string describe(const CheckKey& key);
// "Bandwidth.Triad, XNACK on: bandwidth 1240 GB/s is 8.0% behind ..."
std::string describe(const Outlier& outlier);
std::string describe(const SettingChange& change);
std::string describe(const MovedCard& card);
// Without those who have it.
std::string describe(const OddSetting& odd);
// "ecc-correctable: the first line of its message"
std::string describe_briefly(const Finding& finding);

// "a, b and 3 more"
std::string some_of(const std::set<std::string>& names);
std::string some_of(const std::vector<const CheckKey*>& checks);
std::string some_of(const std::vector<RunPart>& parts);

// "Found something on 1 of 10 nodes", and how much was compared.
std::string headline_of(const RunComparison& comparison);
std::string coverage_of(const RunComparison& comparison);
// The notice of a REHEARSAL, if the runs were one.
std::optional<std::string> notice_of(const RunComparison& comparison);

// The outliers and problems of one run.
struct SuspectRun {
  const RunDigest* run = nullptr;
  std::vector<const NodeProblem*> problems;
  std::vector<const Outlier*> outliers;  // failures first, then the furthest behind
  double gravity = 0;
};

// The gravest first.
std::vector<SuspectRun> suspects_of(const RunComparison& comparison);

}  // namespace gpuqual
