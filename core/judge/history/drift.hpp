// One figure of like GPUs over time, and the three ways in which it can lose speed.
#pragma once

#include <map>
#include <string>
#include <tuple>
#include <vector>

#include "core/judge/history/series.hpp"
#include "core/judge/history/trouble.hpp"

namespace gpuqual::history {

struct Drifting {
  int figure = 0;
  const FigureKey* key = nullptr;
  std::vector<Series> gpus;  // none is empty
  double noise = 0;          // from run to run, on the usual GPU
  double least_loss = 0;     // as slowness
  double least_sigmas = 0;
  size_t fewest_runs = 0;  // that must agree on a new level
  size_t fewest_for_decline = 0;

  // With all that does not depend on its kind.
  Trouble trouble(TroubleKind kind, Blame blames, Points points, double loss) const;
};

// Says what differs between two readings, once for all their figures.
class Changes {
 public:
  // "amdgpu version: 6.8.5 -> 6.10.5"; empty if nothing does.
  const std::string& between(const Reading& before, const Reading& after);

 private:
  std::map<std::tuple<const TextMap*, const TextMap*, const TextMap*, const TextMap*>, std::string>
      texts_;
};

// Marks a break wherever a change moved the figure, for better or worse.
void find_steps(Drifting& figure, Changes& changes, int64_t now, Troubles& troubles);

}  // namespace gpuqual::history
