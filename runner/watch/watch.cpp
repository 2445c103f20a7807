#include "runner/watch/watch.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <iostream>
#include <utility>

#include "core/base/text.hpp"
#include "monitor/client/power_reading.hpp"
#include "reports/formats.hpp"
#include "runner/supervisor/interrupt.hpp"
#include "runner/supervisor/kernel_log.hpp"
#include "runner/supervisor/setup.hpp"
#include "runner/supervisor/threads.hpp"
#include "runner/watch/job_telemetry.hpp"
#include "runner/watch/watched_job.hpp"

namespace gpuqual::watch {
namespace {

class Watch {
 public:
  explicit Watch(const WatchRequest& request)
      : options_(request.run),
        job_(request.pid, request.command),
        monitor_(options_.sensors),
        node_(inventory_or_reason(monitor_, {})),
        gpus_(gpus_to_watch()),
        recorder_(options_.out ? *options_.out : make_temporary_folder(),
                  Console(nowhere_, std::nullopt)) {}

  int run() {
    begin();
    Ending ending = job_.look();
    const auto has_time = [&] {
      return !options_.duration || recorder_.now() < began_ + options_.duration->count();
    };
    // A command runs to its end even where there is no GPU to watch.
    const bool has_subject = !gpus_.empty() || job_.is_own();
    while (has_subject && ending == Ending::kStillRuns && has_time() && !interruption()) {
      if (telemetry_->advance()) {
        kernel_log_->advance();
        show_news();
      }
      job_.wait(monitor_.channel(), 100ms);
      ending = job_.look();
    }
    kernel_log_->advance();
    conclude(ending);
    return publish();
  }

 private:
  void say(const std::string& text) const { std::cout << printable(text) << std::endl; }

  std::vector<Gpu> gpus_to_watch() {
    if (!node_.gpus.empty()) monitor_.require_chosen_sensors();
    return choose_gpus(node_, options_.checks.gpus);
  }

  void begin() {
    RunOptions described = options_;
    described.level = Level::kHealth;
    RunStarted start = describe_start(described, {});
    start.watched = job_.describe();
    recorder_.record(start);
    read_power_settings(node_.gpus, monitor_);
    for (Gpu& gpu : gpus_) gpu = node_.find(gpu.pci);
    recorder_.record(describe_node(node_));
    recorder_.record(VersionsSeen{node_.versions});
    if (node_.driver_is_silent) recorder_.report(kind::kSmiHang, std::nullopt, *node_.why_no_gpus);
    kernel_log_.emplace(node_, gpus_, recorder_);
    monitor_.keep_alive(node_, 3, [this](const std::string& how) {
      recorder_.report(kind::kMonitorRestarted, std::nullopt, "gpuqual-monitor " + how);
    });

    say(fmt::format("gpuqual {} on {}: watching {}{}", start.version, start.host, *start.watched,
                    options_.duration ? fmt::format(" for {:g} s", options_.duration->count())
                                      : "; Ctrl-C ends it"));
    if (start.virtual_node) say(rehearsal_notice(*start.virtual_node));
    try {
      job_.start(recorder_.folder() / "logs" / "command.log");
    } catch (const std::system_error&) {
      std::error_code ignored;
      std::filesystem::remove(recorder_.folder() / kJournalName, ignored);
      if (!options_.out) std::filesystem::remove(recorder_.folder(), ignored);
      throw;
    }
    began_ = recorder_.now();
    telemetry_.emplace(node_, gpus_, job_.pid(), options_.timeout, monitor_, recorder_);
    for (const Gpu& gpu : telemetry_->judge().gpus())
      recorder_.record(CheckStarted{{kCheckName, gpu.index}});
  }

  // The journal has it too, in case the node goes down.
  void show_news() {
    for (const Gpu& gpu : telemetry_->judge().gpus()) {
      const std::optional<Stall>& stall = telemetry_->judge().history(gpu.index).stalls().current();
      const bool is_stuck =
          stall && stall->is_stuck() && stall->seconds() >= options_.timeout.count();
      if (std::exchange(is_stuck_[gpu.index], is_stuck) == is_stuck) continue;
      const std::string news = is_stuck ? describe_hang(gpu, *stall)
                                        : fmt::format("GPU {} no longer looks stuck", gpu.index);
      recorder_.record(StepStarted{{kCheckName, gpu.index}, news});
      say(fmt::format("gpuqual: after {:.0f} s: {}", recorder_.now(), news));
    }
    const std::vector<Finding>& findings = recorder_.run().findings;
    for (; findings_shown_ < findings.size(); ++findings_shown_) {
      const Finding& finding = findings[findings_shown_];
      if (finding.severity == Severity::kInfo) continue;
      say(fmt::format("gpuqual: after {:.0f} s: {}: {}", recorder_.now(), finding.kind,
                      first_line(finding.message)));
    }
  }

  Evidence evidence_of(int gpu) const {
    Evidence evidence{.runtime_messages = job_.last_lines(),
                      .kernel_log = kernel_log_->lines_since(0),
                      .telemetry = telemetry_->recent_samples(gpu)};
    for (const int pid : telemetry_->probe().local_pids(gpu)) {
      for (const ThreadState& thread : read_threads(pid)) evidence.threads.push_back(thread);
    }
    return evidence;
  }

  // With what the sensors, the counters and the kernel log have shown by themselves.
  void complete(Result& result) const {
    const Gpu& gpu = node_.find(std::to_string(*result.gpu));
    result.seconds = recorder_.now() - began_;
    for (const Finding& finding : recorder_.run().findings) {
      if (finding.pci != gpu.device_pci() || finding.severity != Severity::kFail) continue;
      if (result.status <= Status::kSkip) result.message.clear();
      result.worsen(Status::kFail, fmt::format("{}: {}", finding.kind, finding.message));
    }
    if (telemetry_->probe().was_shared(gpu.index)) {
      result.leave_out("load", "not told apart: the job's load and that of other processes");
    }
    if (is_failure(result.status)) result.evidence = evidence_of(gpu.index);
  }

  std::optional<std::string> why_no_answer(const std::vector<Result>& results) {
    if (gpus_.empty()) return "there is no GPU: " + node_.why_no_gpus.value_or("none was found");
    if (monitor_.was_suspended()) return kSuspended;
    // A scheduler that ends the job stops the monitor just before the watch.
    if (monitor_.channel().ended() && !interruption())
      return "gpuqual-monitor ended, so the GPUs went unwatched";
    const auto is_unjudged = [](const Result& result) { return result.status == Status::kSkip; };
    if (!std::ranges::all_of(results, is_unjudged)) return std::nullopt;
    return fmt::format("{} had no GPU at work for {:g} s or more",
                       job_.pid() ? "the job" : "the node", kLeastSeconds);
  }

  void conclude(Ending ending) {
    // Before the command is ended, while its threads stand where they are stuck.
    Judgement judgement = telemetry_->judge().judge(ending, job_.pid().value_or(0));
    for (Result& result : judgement.results) complete(result);
    if (const auto reason = why_no_answer(judgement.results)) {
      judgement.results.push_back({{kCheckName}, Status::kBlocked, *reason});
    }
    if (auto own = job_.result(judgement.findings)) {
      own->seconds = recorder_.now() - began_;
      judgement.results.push_back(*own);
    }
    for (Finding& finding : judgement.findings) {
      if (const std::string tests = job_.unfinished_tests();
          finding.kind == kind::kHang && !tests.empty()) {
        finding.message += ". The command was in test " + tests;
      }
      recorder_.record(finding);
    }
    for (const Result& result : judgement.results) recorder_.record(result);
    if (!job_.end_command()) {
      recorder_.report(kind::kHang, std::nullopt,
                       fmt::format("process {} cannot be killed", *job_.pid()));
    }
    recorder_.record(RunFinished{recorder_.journal_error()});
  }

  int publish() {
    const Run run = recorder_.take_run();
    std::cout << '\n';
    for (const Result& result : run.results) {
      say(trimmed(fmt::format("{:<8}{:<8}{}", to_string(result.status),
                              result.gpu ? place_of(result) : "job", first_line(result.message))));
    }
    std::optional<std::string> file_error = recorder_.journal_error();
    if (!options_.out && run.verdict() == Verdict::kPass) {
      std::error_code ignored;
      std::filesystem::remove_all(recorder_.folder(), ignored);
    } else if (!file_error) {
      try {
        write_reports(run, recorder_.folder());
        say("\nReports: " + recorder_.folder().string());
      } catch (const std::exception& error) {
        file_error = error.what();
      }
    }
    // Trouble with a disk must not hide trouble with the job.
    if (file_error) std::cerr << "gpuqual: " << printable(*file_error) << '\n';
    write_summary(run, std::cout);
    return file_error && run.verdict() != Verdict::kFail ? kExitBadInput : exit_code(run.verdict());
  }

  const RunOptions& options_;
  WatchedJob job_;
  MonitorLink monitor_;
  Inventory node_;
  std::vector<Gpu> gpus_;
  std::ostream nowhere_{nullptr};
  Recorder recorder_;
  // These can record, so they are made once the journal has begun.
  std::optional<KernelLog> kernel_log_;
  std::optional<JobTelemetry> telemetry_;
  double began_ = 0;
  std::map<int, bool> is_stuck_;
  size_t findings_shown_ = 0;
};

}  // namespace

int watch_job(const WatchRequest& request) {
  catch_interrupts();
  return Watch(request).run();
}

}  // namespace gpuqual::watch
