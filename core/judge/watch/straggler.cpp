#include "core/judge/watch/straggler.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <vector>

namespace gpuqual::watch {
namespace {

struct RankLoad {
  int gpu = 0;
  double busy = 0;
  double resting_share = 0;  // of its busy time, as are the next two; 0 if unknown
  double clock_mhz = 0;
  double watts = 0;
};

RankLoad rank_load(int gpu, const GpuHistory& history, double from, double to) {
  RankLoad rank{gpu};
  double seconds = 0;
  double loaded = 0;
  for (const Moment& moment : history.window()) {
    if (moment.time < from || moment.time > to) continue;
    seconds += moment.seconds;
    rank.busy += moment.busy * moment.seconds;
    if (moment.busy < kPinnedPercent) continue;
    loaded += moment.seconds;
    if (moment.is_resting) rank.resting_share += moment.seconds;
    rank.clock_mhz += moment.clock_mhz.value_or(0) * moment.seconds;
    rank.watts += moment.watts.value_or(0) * moment.seconds;
  }
  rank.busy /= std::max(seconds, 1e-9);
  for (double* sum : {&rank.resting_share, &rank.clock_mhz, &rank.watts})
    *sum /= std::max(loaded, 1e-9);
  return rank;
}

// Ranks that wait on the host leave their GPUs idle. Those that wait in a collective keep them
// fully busy, at little power.
std::optional<Straggler> odd_rank(std::vector<RankLoad> ranks, double seconds) {
  constexpr double kWorkingPercent = 70;
  constexpr double kAlwaysBusyPercent = 85;
  const bool has_majority = ranks.size() > 2;
  const double behind = has_majority ? 0.7 : 0.6;
  const auto sort_by = [&](double RankLoad::*figure) { std::ranges::sort(ranks, {}, figure); };
  const RankLoad& least = ranks.front();
  const RankLoad& second_least = ranks[1];
  const RankLoad& second_most = ranks[ranks.size() - 2];
  const RankLoad& most = ranks.back();

  sort_by(&RankLoad::busy);
  const bool others_spin = second_least.resting_share > 0.3;
  if (second_least.busy >= kAlwaysBusyPercent && least.busy <= behind * second_least.busy &&
      (has_majority || others_spin)) {
    return Straggler{least.gpu, others_spin,
                     fmt::format("was busy {:.0f}% of {:.0f} s and the job's others at least "
                                 "{:.0f}%, as GPUs are that wait in a collective. Its rank's host "
                                 "is late",
                                 least.busy, seconds, second_least.busy)};
  }
  if (most.busy >= kWorkingPercent && second_most.busy <= behind * most.busy) {
    std::string evidence = fmt::format(
        "was busy {:.0f}% of {:.0f} s and the job's others at most {:.0f}%. It has more "
        "work, or is slower",
        most.busy, seconds, second_most.busy);
    if (!has_majority) {
      evidence += fmt::format("; or else it waits in a collective for GPU {}", least.gpu);
    }
    return Straggler{most.gpu, has_majority, evidence};
  }
  if (least.busy < kAlwaysBusyPercent) return std::nullopt;

  sort_by(&RankLoad::clock_mhz);
  if (least.clock_mhz > 0 && least.clock_mhz <= 0.75 * second_least.clock_mhz) {
    return Straggler{
        least.gpu, true,
        fmt::format("ran at {:.0f} MHz for {:.0f} s and the job's others at {:.0f} MHz "
                    "or more, all fully busy",
                    least.clock_mhz, seconds, second_least.clock_mhz)};
  }
  sort_by(&RankLoad::watts);
  if (least.watts > 0 && most.watts >= 1.6 * second_most.watts) {
    return Straggler{
        most.gpu, false,
        fmt::format("drew {:.0f} W for {:.0f} s and the job's others at most {:.0f} W, "
                    "all fully busy, as GPUs are that wait in a collective",
                    most.watts, seconds, second_most.watts)};
  }
  return std::nullopt;
}

}  // namespace

std::optional<Straggler> find_straggler(const GpusOfJob& gpus, bool still_runs,
                                        double least_seconds) {
  double from = 0;
  double to = HUGE_VAL;
  GpusOfJob used;
  for (const auto& [gpu, history] : gpus) {
    const std::deque<Moment>& window = history->window();
    const auto first = std::ranges::find(window, true, &Moment::is_used);
    if (first == window.end()) continue;
    const auto last = std::find_if(window.rbegin(), window.rend(),
                                   [](const Moment& moment) { return moment.is_used; });
    // A program may touch a GPU once, and then work on another.
    if (last->time - first->time < kLeastSeconds) continue;
    used[gpu] = history;
    from = std::max(from, first->time);
    to = std::min(to, still_runs && history->has_process() ? window.back().time : last->time);
  }
  if (used.size() < 2 || to - from < least_seconds) return std::nullopt;
  std::vector<RankLoad> ranks;
  for (const auto& [gpu, history] : used) ranks.push_back(rank_load(gpu, *history, from, to));
  return odd_rank(ranks, to - from);
}

}  // namespace gpuqual::watch
