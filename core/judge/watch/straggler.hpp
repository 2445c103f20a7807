// Finds the one GPU of a job that the others wait for.
#pragma once

#include <map>
#include <optional>
#include <string>

#include "core/judge/watch/gpu_history.hpp"

namespace gpuqual::watch {

struct Straggler {
  int gpu = 0;
  bool is_likely = false;
  std::string evidence;
};

// By their numbers.
using GpusOfJob = std::map<int, const GpuHistory*>;

// Over the time, if at least `least_seconds`, for which the job used them all. If it still runs,
// that time reaches to the present.
std::optional<Straggler> find_straggler(const GpusOfJob& gpus, bool still_runs,
                                        double least_seconds);

}  // namespace gpuqual::watch
