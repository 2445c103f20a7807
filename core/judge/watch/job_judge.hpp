// The judgement of a watched job. It is a function of the recorded samples and of how the job
// ended.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "core/judge/watch/straggler.hpp"
#include "core/model/finding.hpp"

namespace gpuqual::watch {

constexpr const char* kCheckName = "Watch";

enum class Ending {
  kStillRuns,
  kSucceeded,
  kFailed,  // also if it was killed
  kUnknown,
};

struct Judgement {
  std::vector<Result> results;  // one for each GPU
  std::vector<Finding> findings;
};

class JobJudge {
 public:
  // A stall of `timeout` seconds that does not end by itself is a hang.
  JobJudge(const std::vector<Gpu>& gpus, double timeout);

  // For power caps that could not be read at first.
  void update(const std::vector<Gpu>& gpus);
  // In order of time.
  void add(const Sample& sample);

  // `own_pid` is the process whose ending is known, which need not be the one on the GPU.
  Judgement judge(Ending ending, int own_pid = 0) const;

  const GpuHistory& history(int gpu) const { return histories_.at(gpu); }
  const std::vector<Gpu>& gpus() const { return gpus_; }

 private:
  bool is_resting(const Gpu& gpu, const Sample& sample) const;
  std::vector<GpusOfJob> jobs(const std::map<int, GpuHistory>& histories) const;

  std::vector<Gpu> gpus_;
  double timeout_;
  std::map<int, GpuHistory> histories_;
  std::map<int, Sample> latest_;
  std::map<int, Straggler> stragglers_;  // of earlier windows
  double stragglers_sought_ = 0;
};

// "Likely: GPU 0 has been fully busy for 25 s with no work ending, at only 81 W, ..."
std::string describe_hang(const Gpu& gpu, const Stall& stall);

}  // namespace gpuqual::watch
