// The judgement of a watched job, from made-up samples.
#include <gmock/gmock.h>

#include <cmath>
#include <functional>

#include "core/judge/watch/job_judge.hpp"
#include "core/judge/watch/job_sensors.hpp"

namespace gpuqual::watch {
namespace {

using namespace sensor;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::StartsWith;
using Readings = std::map<std::string, double>;

Readings changed(Readings readings, const Readings& changes) {
  for (const auto& [name, value] : changes) readings[name] = value;
  return readings;
}

const Readings kHostSleeps = {{kBusy, 0}, {kPower, 45}, {kEngineClock, 1700}, {kProcesses, 1},
                              {kPid, 7},  {kJob, 7},    {kWakeups, 0},        {kCopyQueues, 1}};
const Readings kAtWork = changed(kHostSleeps, {{kBusy, 100}, {kPower, 290}, {kWakeups, 40}});
const Readings kLongKernel = changed(kAtWork, {{kWakeups, 0}, {kSpinning, 1}});
const Readings kHungKernel = changed(kLongKernel, {{kPower, 80}});
const Readings kHostSpins = changed(kHostSleeps, {{kSpinning, 1}});
const Readings kAwaitsCopy = changed(kHostSleeps, {{kWaiting, 1}});
const Readings kGone = {{kProcesses, 0}};

class MadeUpWatch {
 public:
  explicit MadeUpWatch(int gpus = 1, int cap = 300) : judge_(gpus_of(gpus, cap), 10) {}

  MadeUpWatch& each(double seconds, const std::function<Readings(int gpu, double time)>& readings) {
    for (const double end = now_ + seconds; now_ < end; now_ += kStep) {
      for (const Gpu& gpu : judge_.gpus()) judge_.add({gpu.index, now_, readings(gpu.index, now_)});
    }
    return *this;
  }
  MadeUpWatch& then(double seconds, const Readings& readings) {
    return each(seconds, [&](int, double) { return readings; });
  }
  // At work for the first `share` of every two seconds.
  MadeUpWatch& in_bursts(double seconds, double share) {
    return each(seconds, [&](int, double time) { return burst(time, share); });
  }
  static Readings burst(double time, double share) {
    return std::fmod(time, 2) < 2 * share ? kAtWork : kHostSleeps;
  }

  // "hang@0" for each finding, and "blocked@0" or "skip@0" for each GPU without an answer.
  std::vector<std::string> outcome(Ending ending = Ending::kStillRuns, int own_pid = 7) const {
    const Judgement judgement = judge_.judge(ending, own_pid);
    std::vector<std::string> words;
    words.reserve(judgement.findings.size() + judgement.results.size());
    for (const Finding& finding : judgement.findings)
      words.push_back(finding.kind + "@" + *finding.pci);
    for (const Result& result : judgement.results) {
      if (result.status == Status::kPass || is_failure(result.status)) continue;
      words.push_back(to_string(result.status) + ("@" + std::to_string(*result.gpu)));
    }
    return words;
  }
  std::string message() const { return judge_.judge(Ending::kStillRuns).findings.at(0).message; }
  const JobJudge& judge() const { return judge_; }

 private:
  static constexpr double kStep = 0.25;

  static std::vector<Gpu> gpus_of(int count, int cap) {
    std::vector<Gpu> gpus;
    for (int index = 0; index < count; ++index) {
      const std::string name = std::to_string(index);
      gpus.push_back({.index = index, .pci = name, .package = name, .max_clock_mhz = 1700});
      gpus.back().power_cap_w = cap;
      gpus.back().default_power_cap_w = 300;
    }
    return gpus;
  }

  JobJudge judge_;
  double now_ = 0;
};

TEST(WatchJudge, FindsAKernelThatHangsAfterAHealthyStart) {
  MadeUpWatch watch;
  EXPECT_THAT(watch.then(600, kAtWork).outcome(), IsEmpty());
  EXPECT_THAT(watch.then(6, kHungKernel).outcome(), ElementsAre("blocked@0"));
  EXPECT_THAT(watch.then(6, kHungKernel).outcome(), ElementsAre("hang@0"));
  EXPECT_THAT(watch.message(), StartsWith("Likely: GPU 0 has been fully busy for 12 s"));
  EXPECT_THAT(watch.then(5, kAtWork).outcome(), IsEmpty());
}

TEST(WatchJudge, FindsAHangThatWasKilledAlsoWhenOtherJobsFollow) {
  MadeUpWatch watch;
  watch.then(20, kHungKernel).then(0.5, kHostSleeps);
  for (const Ending ending : {Ending::kFailed, Ending::kUnknown})
    EXPECT_THAT(watch.outcome(ending), ElementsAre("hang@0"));
  EXPECT_THAT(watch.outcome(Ending::kSucceeded), IsEmpty());
  EXPECT_THAT(watch.outcome(Ending::kSucceeded, /*own_pid=*/6), ElementsAre("blocked@0"));
  watch.then(1, kGone).then(300, changed(kAtWork, {{kPid, 8}}));
  EXPECT_THAT(watch.outcome(), ElementsAre("hang@0"));
}

TEST(WatchJudge, OneLongKernelIsNoHang) {
  MadeUpWatch watch;
  watch.then(5, kAtWork).then(60, kLongKernel);
  EXPECT_THAT(watch.outcome(), ElementsAre("blocked@0"));
  EXPECT_THAT(watch.outcome(Ending::kSucceeded), IsEmpty());
  EXPECT_THAT(watch.outcome(Ending::kUnknown), IsEmpty());
  EXPECT_THAT(watch.outcome(Ending::kFailed), ElementsAre("hang@0"));
}

TEST(WatchJudge, LightWorkThatEndsIsNoHang) {
  for (const Readings& sign : {Readings{{kWakeups, 40}}, {{kWorking, 1}, {kSpinning, 0}}})
    EXPECT_THAT(MadeUpWatch().then(60, changed(kHungKernel, sign)).outcome(), IsEmpty());
}

TEST(WatchJudge, AThreadThatWorksBesideAHungKernelGivesNoPass) {
  EXPECT_THAT(MadeUpWatch().then(60, changed(kHungKernel, {{kWorking, 1}})).outcome(),
              ElementsAre("blocked@0"));
}

TEST(WatchJudge, ALongKernelAtTheEndOfAProcessHidesNothing) {
  const Readings next = {{kPid, 8}};
  MadeUpWatch script;
  script.then(5, kAtWork).then(5, kLongKernel).then(1, kGone).then(5, changed(kAtWork, next));
  EXPECT_THAT(script.then(20, changed(kAwaitsCopy, next)).outcome(), ElementsAre("hang@0"));
  MadeUpWatch starved;
  for (int step = 0; step < 5; ++step) starved.then(30, kHostSleeps).then(5, kLongKernel);
  EXPECT_THAT(starved.outcome(Ending::kSucceeded), ElementsAre("starved-gpu@0"));
}

TEST(WatchJudge, WorkOfAnotherProcessHidesNoHungCopy) {
  MadeUpWatch watch(2);
  watch.each(30, [](int gpu, double) {
    return gpu == 0 ? kAtWork : changed(kAwaitsCopy, {{kPid, 8}});
  });
  EXPECT_THAT(watch.outcome(), ElementsAre("hang@1"));
}

TEST(WatchJudge, ALastComputationOnTheCpuIsNoHang) {
  MadeUpWatch watch;
  watch.then(30, kAtWork).then(20, kHostSpins);
  EXPECT_THAT(watch.outcome(Ending::kUnknown), ElementsAre("blocked@0"));
  EXPECT_THAT(watch.outcome(Ending::kFailed), ElementsAre("hang@0"));
}

TEST(WatchJudge, BlamesTheRankThatIsMissingFromACollective) {
  for (const auto& [missing, finding] :
       {std::pair{kHostSleeps, "straggler@1"}, std::pair{kAwaitsCopy, "hang@1"}}) {
    MadeUpWatch watch(4);
    watch.each(30, [&missing = missing](int gpu, double) {
      return changed(gpu == 1 ? missing : kHungKernel, {{kPid, 7 + gpu}});
    });
    EXPECT_THAT(watch.outcome(), ElementsAre(finding));
  }
}

TEST(WatchJudge, TellsAHungCopyFromAHostThatSleeps) {
  EXPECT_THAT(MadeUpWatch().then(5, kAtWork).then(15, kHostSleeps).outcome(),
              ElementsAre("starved-gpu@0"));
  MadeUpWatch asleep;
  asleep.then(5, kAtWork);
  // The runtime's wait times out, and begins again.
  for (int wait = 0; wait < 4; ++wait)
    asleep.then(3.75, kAwaitsCopy).then(0.25, changed(kAwaitsCopy, {{kWakeups, 4}}));
  EXPECT_THAT(asleep.outcome(), ElementsAre("hang@0"));
  EXPECT_THAT(asleep.message(), StartsWith("Likely"));
  MadeUpWatch spinning;
  EXPECT_THAT(spinning.then(15, kHostSpins).outcome(), ElementsAre("hang@0"));
  EXPECT_THAT(spinning.message(), StartsWith("Possible"));
}

TEST(WatchJudge, StartUpOnePauseAndWindingDownAreNoFindings) {
  MadeUpWatch watch;
  watch.then(0.5, kAtWork).then(30, kHostSpins).in_bursts(100, 0.1).then(10, kAtWork);
  EXPECT_THAT(watch.then(60, kHostSleeps).then(10, kAtWork).outcome(), IsEmpty());
  EXPECT_THAT(watch.then(30, kHostSpins).outcome(Ending::kSucceeded), IsEmpty());
}

TEST(WatchJudge, FindsStarvationAtAnyTimeInBoundedMemory) {
  EXPECT_THAT(MadeUpWatch().in_bursts(20, 0.5).outcome(), IsEmpty());
  EXPECT_THAT(MadeUpWatch().in_bursts(20, 0.2).outcome(Ending::kSucceeded),
              ElementsAre("starved-gpu@0"));
  EXPECT_THAT(MadeUpWatch().then(20, changed(kHostSleeps, {{kWakeups, 10}})).outcome(),
              ElementsAre("starved-gpu@0"));
  EXPECT_THAT(MadeUpWatch().in_bursts(60, 0.1).then(4, kAtWork).outcome(),
              ElementsAre("starved-gpu@0"));
  MadeUpWatch watch;
  watch.then(1000, kAtWork).in_bursts(200, 0.1).then(1000, kAtWork);
  EXPECT_THAT(watch.outcome(), ElementsAre("starved-gpu@0"));
  EXPECT_LT(watch.judge().history(0).window().size(), 500);
}

TEST(WatchJudge, WhatWasNotSeenIsNoPass) {
  EXPECT_THAT(MadeUpWatch().outcome(), ElementsAre("skip@0"));
  EXPECT_THAT(MadeUpWatch().then(2, kAtWork).outcome(), ElementsAre("skip@0"));
  EXPECT_THAT(MadeUpWatch().then(60, kHostSleeps).outcome(), ElementsAre("skip@0"));
  EXPECT_THAT(MadeUpWatch().then(60, changed(kAtWork, kGone)).outcome(), ElementsAre("skip@0"));
  EXPECT_THAT(MadeUpWatch().then(60, {{kProcesses, 1}, {kPid, 7}}).outcome(),
              ElementsAre("blocked@0"));
}

TEST(WatchJudge, NamesTheRankThatTheOthersWaitFor) {
  const auto outcome = [](int gpus, const std::function<Readings(int, double)>& readings) {
    return MadeUpWatch(gpus).each(30, readings).outcome();
  };
  const auto on_host = [](int gpu, double time) {
    return MadeUpWatch::burst(time, gpu == 1 ? 1 : 0.25);
  };
  const auto in_collective = [](int gpu, double time) {
    const Readings late = MadeUpWatch::burst(time, 0.25);
    return gpu == 1 || late == kAtWork ? late : kHungKernel;
  };
  const auto slower = [](int gpu, double) {
    return changed(kAtWork, {{kEngineClock, gpu == 1 ? 1100 : 1700}});
  };
  for (const int gpus : {2, 4}) {
    EXPECT_THAT(outcome(gpus, on_host), ElementsAre("straggler@1"));
    EXPECT_THAT(outcome(gpus, in_collective), ElementsAre("straggler@1"));
    EXPECT_THAT(outcome(gpus, slower), ElementsAre("straggler@1"));
    EXPECT_THAT(outcome(gpus, [](int, double time) { return MadeUpWatch::burst(time, 0.7); }),
                IsEmpty());
  }
  const auto two_jobs = [](int gpu, double time) {
    return changed(MadeUpWatch::burst(time, gpu == 1 ? 1 : 0.5), {{kJob, gpu}});
  };
  EXPECT_THAT(outcome(2, two_jobs), IsEmpty());
}

TEST(WatchJudge, RanksThatWaitForAHungOneAreNotBlamed) {
  MadeUpWatch watch(4);
  watch.then(10, kAtWork).each(40, [](int gpu, double) {
    return gpu == 2 ? kHungKernel : kHostSpins;
  });
  EXPECT_THAT(watch.outcome(), ElementsAre("hang@2"));
}

TEST(WatchJudge, TheDefaultPowerCapIsNoFindingButOtherBrakesAre) {
  const Readings capped = changed(kAtWork, {{kPowerThrottle, 1}, {kEngineClock, 800}});
  EXPECT_THAT(MadeUpWatch().then(30, capped).outcome(), IsEmpty());
  EXPECT_THAT(MadeUpWatch(1, 150).then(30, capped).outcome(), ElementsAre("power-limited@0"));
  EXPECT_THAT(MadeUpWatch().then(30, changed(kAtWork, {{kEngineClock, 500}})).outcome(),
              ElementsAre("stuck-clock@0"));
  EXPECT_THAT(MadeUpWatch().then(30, changed(kAtWork, {{kEvicted, 60}})).outcome(),
              ElementsAre("queues-evicted@0"));
}

TEST(WatchJudge, NeedsNeitherProcessesNorThreads) {
  const Readings training = {{kBusy, 100}, {kMemoryBusy, 40}, {kPower, 300}, {kPowerThrottle, 1}};
  MadeUpWatch watch;
  EXPECT_THAT(watch.then(60, training).outcome(), IsEmpty());
  EXPECT_THAT(watch.then(15, {{kBusy, 100}, {kMemoryBusy, 0}, {kPower, 60}}).outcome(),
              ElementsAre("hang@0"));
  EXPECT_THAT(watch.message(), HasSubstr("Possible"));
}

}  // namespace
}  // namespace gpuqual::watch
