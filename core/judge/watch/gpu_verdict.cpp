#include "core/judge/watch/gpu_verdict.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "core/judge/watch/job_sensors.hpp"

namespace gpuqual::watch {
namespace {

constexpr const char* kStuckKernelAdvice =
    "A long kernel that only waits, as a collective does for another node, looks the same: watch "
    "again to see whether it ends. `rocgdb -p PID` shows where the job stands. Then run `gpuqual "
    "repro -- COMMAND` to find the conditions.";
constexpr const char* kStuckCopyAdvice =
    "`rocgdb -p PID` shows whether the thread is in a HIP call. If it is, try HSA_ENABLE_SDMA=0, "
    "which keeps copies off the copy engines, and run `gpuqual repro -- COMMAND` to find the "
    "conditions.";
constexpr const char* kSleepingHostAdvice =
    "Find what the job waits for: its data loader, a disk, the network or a lock. More loader "
    "workers, and data on a local disk, are the usual cures.";
constexpr const char* kComputingHostAdvice =
    "Give the job more CPUs, move its preparation of data into other processes, or use larger "
    "batches. `gpuqual run --filter SmallModels` shows whether this host is slow to start kernels.";

const char* sureness(bool is_likely) { return is_likely ? "Likely" : "Possible"; }

class GpuVerdict {
 public:
  GpuVerdict(const Gpu& gpu, const GpuHistory& history, const JobFacts& job, Judgement& judgement)
      : gpu_(gpu), history_(history), job_(job), judgement_(judgement) {}

  Result judge() {
    if (const auto& stall = history_.stalls().current()) judge_open_stall(*stall);
    if (const auto& stall = history_.stalls().final()) judge_final_stall(*stall);
    // A rank that has hung is more than late.
    if (job_.straggler && job_.straggler->gpu == gpu_.index && result_.status != Status::kHang) {
      report(kind::kStraggler, job_.straggler->is_likely, job_.straggler->evidence);
    }
    const bool waits_for_another = job_.straggler || is_held_up();
    if (result_.status == Status::kPass && !waits_for_another) judge_supply();
    judge_hindrances();
    if (result_.status == Status::kPass) judge_coverage();
    add_figures();
    return result_;
  }

 private:
  void add_finding(const FindingKind& kind, const std::string& message, const char* advice) {
    Finding finding = make_finding(kind, gpu_.pci, message, Severity::kFail);
    finding.source = result_;
    if (advice != nullptr) finding.advice = advice;
    judgement_.findings.push_back(finding);
    result_.worsen(kind.name == kind::kHang.name ? Status::kHang : Status::kFail, message);
  }

  void report(const FindingKind& kind, bool is_likely, const std::string& what,
              const char* advice = nullptr) {
    add_finding(kind, fmt::format("{}: GPU {} {}", sureness(is_likely), gpu_.index, what), advice);
  }

  void report_hang(const Stall& stall, const char* outcome) {
    add_finding(kind::kHang, describe_hang(gpu_, stall) + outcome,
                stall.is_pinned ? kStuckKernelAdvice : kStuckCopyAdvice);
  }

  bool is_held_up() const { return job_.held_up_by && job_.held_up_by != gpu_.index; }

  // A thread that spins may wait for another rank, and one that sleeps in the driver for any GPU of
  // its own process.
  bool is_explained_by_others(const Stall& stall) const {
    if (job_.absent) return job_.absent != gpu_.index || !stall.is_likely_hang();
    const bool awaits_this_gpu =
        stall.is_likely_hang() && !(stall.latest.sensor(sensor::kOnOtherGpus) > 0.0);
    return !stall.is_pinned && (is_held_up() || (job_.has_busy_gpu && !awaits_this_gpu));
  }

  void judge_open_stall(const Stall& stall) {
    if (is_explained_by_others(stall)) return;
    if (stall.is_stuck() && stall.seconds() >= job_.timeout) return report_hang(stall, "");
    const bool is_most_of_it = 2 * stall.seconds() > history_.load().seconds();
    if (stall.is_stuck() && stall.seconds() >= kLeastSeconds) {
      result_.worsen(Status::kBlocked,
                     fmt::format("no work has ended on GPU {} for the last {:.0f} s, which is too "
                                 "short to call it a hang; watch for longer",
                                 gpu_.index, stall.seconds()));
    } else if (stall.seconds() >= (is_most_of_it ? kLeastSeconds : job_.timeout)) {
      result_.worsen(Status::kBlocked,
                     fmt::format("GPU {} has computed for the last {:.0f} s with no work ending: a "
                                 "long kernel, or an endless one; watch for longer",
                                 gpu_.index, stall.seconds()));
    }
  }

  void judge_final_stall(const Stall& stall) {
    if (stall.seconds() < job_.timeout || is_explained_by_others(stall)) return;
    if (job_.ending == Ending::kSucceeded) {
      // A script can hide that it killed its program.
      if (stall.pid == job_.own_pid || !stall.is_likely_hang()) return;
      result_.worsen(Status::kBlocked, describe_hang(gpu_, stall) +
                                           ", until that process ended. The command succeeded, so "
                                           "this was a hang only if it killed the process");
    } else if (job_.ending != Ending::kFailed && !stall.is_pinned && !stall.is_likely_hang()) {
      // Many a healthy program ends with a computation on the CPU.
      result_.worsen(Status::kBlocked,
                     describe_hang(gpu_, stall) + ". That process has ended, and how is not known");
    } else if (stall.is_stuck() || job_.ending == Ending::kFailed) {
      report_hang(stall, ". That lasted until the process ended");
    }
  }

  void judge_supply() {
    const LoadTally& whole = history_.load();
    if (const std::optional<LoadTally> starved = history_.starvation()) {
      const bool computes = starved->host_mostly_computes();
      return report(
          kind::kStarvedGpu, starved->seconds() >= job_.timeout,
          fmt::format("was busy only {:.0f}% of {:.0f} s, while the job's threads mostly {}",
                      starved->busy_percent(), starved->seconds(),
                      computes ? "computed on the CPU" : "slept"),
          computes ? kComputingHostAdvice : kSleepingHostAdvice);
    }
    // A job that has succeeded may take its time to save and to end.
    const bool has_not_finished = job_.ending == Ending::kFailed ||
                                  (job_.ending == Ending::kStillRuns && history_.has_process());
    if (!has_not_finished || whole.seconds() < kLeastSeconds ||
        whole.idle_since_last_work() < std::max(job_.timeout, 1.5 * whole.longest_pause())) {
      return;
    }
    report(kind::kStarvedGpu, history_.is_stopped(),
           fmt::format("has had no work for the last {:.0f} s. {}", whole.idle_since_last_work(),
                       history_.is_stopped()
                           ? "The job is stopped, by a signal or a debugger"
                           : "The job is stuck on the host, or in a pause such as a checkpoint"),
           kSleepingHostAdvice);
  }

  void judge_hindrances() {
    constexpr double kLasting = 5;
    if (const Hindrance& slow = history_.slow_clock(); slow.seconds >= kLasting) {
      report(kind::kStuckClock, true,
             fmt::format("ran at {:.0f} of {} MHz for {:.0f} s under full load", slow.amount,
                         gpu_.max_clock_mhz, slow.seconds));
    }
    // Healthy work runs into the default cap.
    if (const Hindrance& held = history_.held_by_cap();
        held.seconds >= kLasting && gpu_.power_cap_w > 0 &&
        gpu_.power_cap_w < gpu_.default_power_cap_w) {
      report(kind::kPowerLimited, true,
             fmt::format("was held at {:.0f} MHz for {:.0f} s by a power cap of {} W, where the "
                         "default is {} W",
                         held.amount, held.seconds, *gpu_.power_cap_w, *gpu_.default_power_cap_w));
    }
    if (const Hindrance& evicted = history_.evicted(); evicted.seconds >= kLasting) {
      report(kind::kQueuesEvicted, true,
             fmt::format("had the job's queues taken off it for {:.0f}% of {:.0f} s",
                         evicted.amount, evicted.seconds));
    }
  }

  void judge_coverage() {
    const LoadTally& load = history_.load();
    if (history_.ever_had_process() && !history_.has_load_sensor()) {
      result_.worsen(Status::kBlocked,
                     fmt::format("the load of GPU {} could not be read", gpu_.index));
    } else if (history_.has_process() && history_.seconds_in_doubt() >= job_.timeout &&
               !job_.absent) {
      result_.worsen(
          Status::kBlocked,
          fmt::format("GPU {} has been fully busy at little power for the last {:.0f} s, "
                      "and no work was seen to end. One thread spins and another works: "
                      "a hang, or very light work",
                      gpu_.index, history_.seconds_in_doubt()));
    } else if (load.seconds() >= kLeastSeconds) {
      result_.message =
          fmt::format("busy {:.0f}% of {:.0f} s", load.busy_percent(), load.seconds());
      if (!history_.saw_progress_signs()) {
        result_.leave_out("threads",
                          "not seen: whether work ended, so an endless kernel that uses memory "
                          "would pass");
      }
    } else if (load.seconds() > 0) {
      result_.worsen(Status::kSkip,
                     fmt::format("in use for under {:g} s, too short to judge", kLeastSeconds));
    } else {
      result_.worsen(Status::kSkip, history_.ever_had_process()
                                        ? "held by a process, but given no work"
                                        : "not in use");
    }
  }

  void add_figures() {
    const LoadTally& load = history_.load();
    if (load.seconds() == 0) return;
    result_.measurements = {{"busy", load.busy_percent(), "%"},
                            {"longest pause", load.longest_pause(), "s"},
                            {"longest wait", history_.stalls().longest_seconds(), "s"}};
  }

  const Gpu& gpu_;
  const GpuHistory& history_;
  const JobFacts& job_;
  Judgement& judgement_;
  Result result_{{kCheckName, gpu_.index}};
};

}  // namespace

std::string describe_hang(const Gpu& gpu, const Stall& stall) {
  const std::string process = stall.pid > 0 ? fmt::format("process {}", stall.pid) : "the job";
  std::string text = fmt::format("{}: GPU {} has been {} for {:.0f} s with no work ending",
                                 sureness(stall.is_likely_hang()), gpu.index,
                                 stall.is_pinned ? "fully busy" : "idle", stall.seconds());
  const std::optional<double> watts = stall.latest.sensor(sensor::kPower);
  if (stall.is_pinned && stall.is_stuck() && watts)
    text += fmt::format(", at only {:.0f} W", *watts);
  if (stall.mostly(stall.waiting)) {
    text += fmt::format(", while a thread of {} sleeps in the driver", process);
  } else if (stall.mostly(stall.waiting + stall.spinning)) {
    text += fmt::format(", while a thread of {} spins", process);
  }
  if (stall.is_pinned) return text + ". It is stuck on one kernel";
  return text + (stall.is_likely_hang()
                     ? ". It waits for a copy that does not end"
                     : ". It waits for a copy that does not end, unless it computes on the CPU");
}

void judge_gpu(const Gpu& gpu, const GpuHistory& history, const JobFacts& job,
               Judgement& judgement) {
  judgement.results.push_back(GpuVerdict(gpu, history, job, judgement).judge());
}

}  // namespace gpuqual::watch
