#include "core/judge/watch/job_judge.hpp"

#include <algorithm>

#include "core/base/lists.hpp"
#include "core/judge/watch/gpu_verdict.hpp"
#include "core/judge/watch/job_sensors.hpp"

namespace gpuqual::watch {
namespace {

// One that ended with an earlier process explains nothing that came later, unless it was a hang.
std::optional<int> gpu_on_one_kernel(const GpusOfJob& job, double timeout) {
  constexpr double kSecondsToEndJob = 5;
  double last_seen = 0;
  for (const auto& [gpu, history] : job) {
    if (!history->window().empty()) last_seen = std::max(last_seen, history->window().back().time);
  }
  std::optional<int> found;
  for (const auto& [gpu, history] : job) {
    for (const auto& stall : {history->stalls().current(), history->stalls().final()}) {
      if (!stall || !stall->is_pinned || stall->seconds() < kLeastSeconds) continue;
      const bool hung = stall->is_stuck() && stall->seconds() >= timeout;
      if (hung || stall->ended >= last_seen - kSecondsToEndJob) found = gpu;
    }
  }
  return found;
}

// Two GPUs and more do not hang at once by chance: they wait for the one rank that has not come.
std::optional<int> rank_absent_from_collective(const GpusOfJob& job,
                                               const std::map<int, Sample>& latest,
                                               double timeout) {
  std::vector<int> others;
  std::vector<double> waiting_pids;
  for (const auto& [gpu, history] : job) {
    const std::optional<Stall>& stall = history->stalls().current();
    if (stall && stall->is_pinned && stall->is_stuck() && stall->seconds() >= timeout) {
      waiting_pids.push_back(stall->pid);
    } else if (history->has_process()) {
      others.push_back(gpu);
    }
  }
  if (waiting_pids.size() < 2 || others.size() != 1) return std::nullopt;
  const Sample& sample = latest.at(others.front());
  const bool is_rank =
      std::ranges::count(waiting_pids, sample.sensor(sensor::kPid).value_or(0)) == 0;
  const bool idles = sample.sensor(sensor::kBusy).value_or(100) <= kIdlePercent;
  return is_rank && idles ? std::optional(others.front()) : std::nullopt;
}

}  // namespace

JobJudge::JobJudge(const std::vector<Gpu>& gpus, double timeout) : gpus_(gpus), timeout_(timeout) {
  for (const Gpu& gpu : gpus) histories_.try_emplace(gpu.index, gpu.max_clock_mhz);
}

void JobJudge::update(const std::vector<Gpu>& gpus) {
  for (Gpu& own : gpus_) {
    const auto newer = std::ranges::find(gpus, own.index, &Gpu::index);
    if (newer != gpus.end()) own = *newer;
  }
}

// Waves that wait switch few transistors. The dies of a package share one meter and one cap.
bool JobJudge::is_resting(const Gpu& gpu, const Sample& sample) const {
  constexpr double kIdleShareOfCap = 0.2;
  constexpr double kWaitingShareOfCap = 0.2;
  if (sample.sensor(sensor::kMemoryBusy) > 0.0) return false;
  std::optional<double> watts;
  std::optional<int> cap;
  double busy_dies = 0;
  for (const Gpu& die : gpus_) {
    if (die.package != gpu.package) continue;
    cap = std::max(cap, die.power_cap_w);
    const auto latest = latest_.find(die.index);
    if (latest == latest_.end()) continue;
    watts = std::max(watts, latest->second.sensor(sensor::kPower));
    busy_dies += latest->second.sensor(sensor::kBusy).value_or(0) / 100;
  }
  if (!watts || !(cap > 0)) return sample.sensor(sensor::kMemoryBusy).has_value() && !watts;
  // Work at a low clock draws little too.
  const double clock = sample.sensor(sensor::kEngineClock).value_or(gpu.max_clock_mhz);
  const double speed = gpu.max_clock_mhz > 0 ? std::min(1.0, clock / gpu.max_clock_mhz) : 1;
  return *watts <= *cap * (kIdleShareOfCap + kWaitingShareOfCap * speed * busy_dies / gpu.dies());
}

void JobJudge::add(const Sample& sample) {
  const auto gpu = std::ranges::find(gpus_, sample.gpu, &Gpu::index);
  if (gpu == gpus_.end()) return;
  latest_[sample.gpu] = sample;
  histories_.at(sample.gpu).add(sample, is_resting(*gpu, sample));

  constexpr double kSecondsBetweenSearches = 30;
  if (sample.time < stragglers_sought_ + kSecondsBetweenSearches) return;
  stragglers_sought_ = sample.time;
  for (const GpusOfJob& job : jobs(histories_)) {
    const auto straggler = find_straggler(job, /*still_runs=*/false, 0.75 * kWindowSeconds);
    if (straggler) stragglers_.try_emplace(straggler->gpu, *straggler);
  }
}

std::vector<GpusOfJob> JobJudge::jobs(const std::map<int, GpuHistory>& histories) const {
  std::map<double, GpusOfJob> by_job;
  // A GPU whose job is unknown stands alone.
  for (const auto& [gpu, history] : histories)
    by_job[history.job().value_or(-1 - gpu)][gpu] = &history;
  return values_of(by_job);
}

Judgement JobJudge::judge(Ending ending, int own_pid) const {
  std::map<int, GpuHistory> histories = histories_;
  if (ending != Ending::kStillRuns) {
    for (auto& [gpu, history] : histories) history.end_process();
  }
  Judgement judgement;
  for (const GpusOfJob& job : jobs(histories)) {
    JobFacts facts{.ending = ending, .own_pid = own_pid, .timeout = timeout_};
    facts.straggler = find_straggler(job, ending == Ending::kStillRuns, kLeastSeconds);
    facts.held_up_by = gpu_on_one_kernel(job, timeout_);
    facts.absent = rank_absent_from_collective(job, latest_, timeout_);
    for (const auto& [gpu, history] : job) {
      if (!facts.straggler && stragglers_.contains(gpu)) facts.straggler = stragglers_.at(gpu);
      if (job.size() > 1 && history->has_process() &&
          latest_.at(gpu).sensor(sensor::kBusy) > kIdlePercent)
        facts.has_busy_gpu = true;
    }
    if (facts.absent) {
      facts.straggler = Straggler{*facts.absent, true,
                                  "is idle, while all the job's others are fully busy at little "
                                  "power with no work ending, as in a collective. Its rank has not "
                                  "joined them"};
    }
    for (const auto& [gpu, history] : job) {
      judge_gpu(*std::ranges::find(gpus_, gpu, &Gpu::index), *history, facts, judgement);
    }
  }
  std::ranges::sort(judgement.results, {}, &Result::gpu);
  return judgement;
}

}  // namespace gpuqual::watch
