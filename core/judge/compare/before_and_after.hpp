// The parts of a comparison of one earlier run with one later run.
#pragma once

#include <set>
#include <utility>
#include <vector>

#include "core/judge/compare/comparison.hpp"

namespace gpuqual {

// Each is the index of a GPU in a later run, or kWholeNode, and a check.
using CaseSet = std::set<std::pair<int, const CheckKey*>>;

struct PairedFigure {
  RunPart where;  // in the later run
  FigureGap gap;
};

// The rates and times that both runs have on like GPUs, with the margins of their own spreads.
std::vector<PairedFigure> paired_figures(const RunPair& pair);

// All the rest. What is in `ran_elsewhere` is not missing: another later run of the host has it.
RunComparison compare_all_but_figures(const RunPair& pair, const CaseSet& ran_elsewhere = {});

}  // namespace gpuqual
