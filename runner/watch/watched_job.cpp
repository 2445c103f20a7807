#include "runner/watch/watched_job.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <csignal>
#include <iostream>
#include <utility>

#include "core/base/text.hpp"
#include "runner/supervisor/threads.hpp"

namespace gpuqual::watch {

WatchedJob::WatchedJob(std::optional<int> pid, std::vector<std::string> command)
    : pid_(pid), command_(std::move(command)) {
  if (pid) attached_.emplace(*pid);
}

WatchedJob::~WatchedJob() {
  if (!child_ || child_->wait()) return;
  for (const Process& process : process_family(*pid_)) kill(process.pid, SIGKILL);
}

std::string WatchedJob::describe() const {
  if (attached_) return fmt::format("process {} ({})", *pid_, attached_->name());
  return command_.empty() ? "the node"
                          : "the command " + clipped(first_line(shell_command(command_)), 100);
}

void WatchedJob::start(const std::filesystem::path& log_file) {
  if (command_.empty()) return;
  pid_ = child_.emplace(command_).pid();
  output_.emplace(log_file);
}

void WatchedJob::pass_on_output() {
  output_->collect(child_->output(), [](const std::string& line) { std::cout << line << '\n'; });
  std::cout.flush();
}

Ending WatchedJob::look() {
  if (child_) {
    exit_ = child_->wait();
    pass_on_output();
    // Its last lines may still be in the pipe.
    for (const auto began = Clock::now();
         exit_ && !child_->output().ended() && since(began) < 1s;) {
      wait(child_->output(), 20ms);
      pass_on_output();
    }
  } else if (attached_ && attached_->has_ended()) {
    exit_ = attached_->exit();
    if (!exit_) return Ending::kUnknown;
  }
  if (!exit_) return Ending::kStillRuns;
  return exit_->code == 0 && exit_->signal == 0 ? Ending::kSucceeded : Ending::kFailed;
}

void WatchedJob::wait(LineStream& other, Seconds patience) {
  std::vector<LineStream*> streams = {&other};
  if (child_) streams.push_back(&child_->output());
  LineStream::wait_for_any(streams, patience);
}

bool WatchedJob::end_command() {
  constexpr Seconds kTimeToEnd = 10s;
  if (!child_) return true;
  for (const int signal : {SIGTERM, SIGKILL}) {
    // Once it has ended, its number may be someone else's.
    if (child_->wait()) return true;
    for (const Process& process : process_family(*pid_)) kill(process.pid, signal);
    for (const auto began = Clock::now(); !child_->wait(20ms) && since(began) < kTimeToEnd;) {
      pass_on_output();
    }
    pass_on_output();
  }
  return child_->wait().has_value();
}

std::optional<Result> WatchedJob::result(std::vector<Finding>& findings) const {
  Result result{{"Command"}};
  if (exit_ && (exit_->code != 0 || exit_->signal != 0)) {
    result.worsen(exit_->signal != 0 ? Status::kCrash : Status::kFail,
                  fmt::format("{} {}", attached_ ? describe() : "the command", exit_->describe()));
    Finding failure = make_finding(kind::kTestFailed, std::nullopt, result.message);
    if (exit_->signal != 0) failure.signal = exit_->signal;
    // `repro --from` repeats checks and tests, and a watch has neither.
    failure.advice =
        "Give the job's output to `gpuqual diagnose`. `gpuqual repro -- COMMAND` narrows down the "
        "conditions under which it fails.";
    findings.push_back(failure);
  }
  if (output_) {
    // A wrapper script can turn a fault into exit status 0.
    for (const Finding& printed : output_->findings()) {
      if (repro::is_gpu_fault(printed)) {
        result.worsen(Status::kFail,
                      fmt::format("its output shows {}: {}", printed.kind, printed.message));
      }
      if (is_failure(result.status)) findings.push_back(printed);
    }
  }
  return exit_ || is_failure(result.status) ? std::optional(result) : std::nullopt;
}

std::string WatchedJob::unfinished_tests() const {
  return output_ ? join_at_most(output_->unfinished_tests(), 4) : "";
}

std::vector<std::string> WatchedJob::last_lines() const {
  return output_ ? output_->last_lines() : std::vector<std::string>();
}

}  // namespace gpuqual::watch
