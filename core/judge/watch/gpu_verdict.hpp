// Turns one GPU's history into its result and its findings.
#pragma once

#include "core/judge/watch/job_judge.hpp"

namespace gpuqual::watch {

// What is known of the job that a GPU belongs to.
struct JobFacts {
  Ending ending = Ending::kUnknown;
  int own_pid = 0;
  double timeout = 0;
  std::optional<Straggler> straggler;
  std::optional<int> held_up_by;  // a GPU that stays on one piece of work, which others wait for
  std::optional<int> absent;      // the one GPU that idles while all others wait in a collective
  bool has_busy_gpu = false;      // at the end, and among several
};

void judge_gpu(const Gpu& gpu, const GpuHistory& history, const JobFacts& job,
               Judgement& judgement);

}  // namespace gpuqual::watch
