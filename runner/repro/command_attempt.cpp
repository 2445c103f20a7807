// One trial of the user's command.
#include <fmt/format.h>

#include <csignal>
#include <thread>

#include "core/base/json.hpp"
#include "core/base/text.hpp"
#include "core/judge/run.hpp"
#include "reports/formats.hpp"
#include "runner/repro/attempt.hpp"
#include "runner/repro/command_telemetry.hpp"
#include "runner/repro/program.hpp"
#include "runner/supervisor/kernel_log.hpp"
#include "runner/supervisor/setup.hpp"
#include "runner/supervisor/stacks.hpp"
#include "runner/supervisor/threads.hpp"
#include "runner/watch/watch.hpp"

namespace gpuqual::repro {
namespace {

// A shell, `env` and the loader give these codes for a program that they cannot start.
void require_started(const Exit& exit, const std::vector<std::string>& last_lines) {
  if (exit.code != 126 && exit.code != 127) return;
  throw std::runtime_error(fmt::format("the command cannot be started: it {}{}", exit.describe(),
                                       last_lines.empty() ? "" : ": " + last_lines.back()));
}

Result result_of_exit(const Exit& exit) {
  if (exit.signal == 0 && exit.code == 0) return {};
  // A shell reports the signal that ended its command as 128 and the signal's number.
  const bool crashed = exit.signal != 0 || (exit.code > 128 && exit.code < 128 + SIGRTMIN);
  return {{}, crashed ? Status::kCrash : Status::kFail, "the command " + exit.describe()};
}

void name_tests(const CommandOutput& output, Result& result) {
  constexpr size_t kMostNamed = 4;
  if (!output.unfinished_tests().empty()) {
    result.step = join_at_most(output.unfinished_tests(), kMostNamed);
    result.message += ", in test " + *result.step;
  }
  if (!output.failed_tests().empty()) {
    result.message += "; failed: " + join_at_most(output.failed_tests(), kMostNamed);
  }
}

class CommandTrial {
 public:
  CommandTrial(const Attempt& attempt, const Hunt& hunt) : attempt_(attempt), hunt_(hunt) {}

  Trial run() {
    wait_out_gap();
    const double launched = recorder_.now();
    Program program(hunt_.request.command, command_environment(attempt_.conditions, hunt_),
                    attempt_.folder / "logs" / "command.log");
    Result result = watch(program);
    const double ended = recorder_.now();
    static_cast<Case&>(result) = which_;
    result.seconds = ended;

    Evidence evidence;
    if (!exit_) {
      evidence.threads = program.threads();
      evidence.telemetry = telemetry_->read_for_evidence();
      if (!hunt_over_) keep_stacks(user_stacks(program.pid()), attempt_.folder);
      if (hunt_.request.run.hold && !hunt_over_) hold_for_debugger(program.pid(), attempt_.folder);
    }
    const bool has_died = program.end();
    const IdleStretches idle = idle_stretches(launched);
    if (result.status != Status::kPass) name_tests(program.output(), result);
    if (const auto last = idle.last(ended); !exit_ && last >= kNotableIdle) {
      result.message += fmt::format("; the GPU had been idle for {:.1f} s", last->count());
    }
    if (!has_died) result.message += fmt::format("; process {} cannot be killed", program.pid());
    if (is_failure(result.status)) report_ending(result);
    charge_gpu_faults(program.output(), result);

    if (is_failure(result.status) || hunt_over_) {
      if (exit_) evidence.telemetry = telemetry_->read_for_evidence();
      evidence.runtime_messages = program.output().last_lines();
      evidence.kernel_log = kernel_log_->lines_since(0);
      result.evidence = evidence;
      write_report(result, idle.longest(ended));
    }
    // A fault that it has shown counts, even though it never ended.
    if (hunt_over_ && !is_failure(result.status)) throw HuntOver(*hunt_over_);
    return {.conditions = attempt_.conditions,
            .status = result.status,
            .message = result.message,
            .longest_silence = program.longest_silence(),
            .idle_inside = idle.longest(ended)};
  }

 private:
  void wait_out_gap() {
    // A command brings no check of gpuqual's with it, and the hunt's budget makes it no soak.
    RunOptions options = hunt_.request.run;
    options.level = Level::kHealth;
    options.checks.idle_seconds = attempt_.conditions.idle.count();
    recorder_.record(describe_start(options, hunt_.request.site));
    recorder_.record(describe_node(hunt_.node));
    recorder_.record(VersionsSeen{hunt_.node.versions});
    recorder_.record(CheckStarted{which_});
    // Before the command starts, since it may take the node down.
    record_command(hunt_.request, attempt_.conditions, attempt_.folder);
    kernel_log_.emplace(hunt_.node, gpus_, recorder_);
    telemetry_.emplace(hunt_.node, gpus_, recorder_);
    while (recorder_.now() < attempt_.conditions.idle.count()) {
      attempt_.budget.check();
      telemetry_->advance_in_gap();
      std::this_thread::sleep_for(50ms);
    }
  }

  Result watch(Program& program) try {
    // A shortened watchdog follows from the silences of a command, which say nothing of its
    // kernels.
    const Seconds stuck_limit =
        std::max(hunt_.request.run.timeout, gpuqual::watch::kDefaultTimeout);
    std::optional<std::string> stuck;
    telemetry_->follow(program.pid());
    exit_ = program.watch(attempt_.watchdog, [&] {
      attempt_.budget.check();
      telemetry_->advance_in_command();
      kernel_log_->advance();
      stuck = telemetry_->stuck_for(stuck_limit);
      return !stuck;
    });
    if (stuck) return {{}, Status::kHang, "it kept printing. " + *stuck};
    if (!exit_) {
      return {{}, Status::kHang, fmt::format("no output for {:g} s", attempt_.watchdog.count())};
    }
    if (exit_->was_told_to_stop()) throw HuntOver("the command " + exit_->describe());
    if (hunt_.trials.empty()) require_started(*exit_, program.output().last_lines());
    return result_of_exit(*exit_);
  } catch (const HuntOver& over) {
    hunt_over_ = over.what();
    return {{}, Status::kBlocked, "it was still running when the hunt stopped"};
  }

  IdleStretches idle_stretches(double launched) const {
    IdleStretches stretches(launched);
    if (recorder_.journal_error()) return stretches;
    replay_of(attempt_.folder)([&](const Event& event) {
      if (const auto* sample = std::get_if<Sample>(&event.body)) stretches.add(*sample);
    });
    return stretches;
  }

  std::optional<std::string> only_gpu() const {
    return gpus_.size() == 1 ? std::optional(gpus_.front().pci) : std::nullopt;
  }

  void report_ending(const Result& result) {
    const bool hung = result.status == Status::kHang;
    Finding ending = finding_from(which_, hung ? kind::kHang : kind::kTestFailed,
                                  hung ? only_gpu() : std::nullopt, result.message);
    if (exit_ && exit_->signal != 0) ending.signal = exit_->signal;
    recorder_.record(std::move(ending));
  }

  // A wrapper script, or a test runner that tries again, can turn a fault into exit status 0.
  void charge_gpu_faults(const CommandOutput& output, Result& result) {
    kernel_log_->advance();
    const std::optional<Finding> logged = kernel_log_->worst_since(0, std::nullopt);
    if (logged && logged->severity == Severity::kFail) charge_kernel_log(result, *logged);
    for (Finding& printed : output.findings()) {
      if (is_gpu_fault(printed)) {
        result.worsen(Status::kFail,
                      fmt::format("its output shows {}: {}", printed.kind, printed.message));
      }
      if (!is_failure(result.status)) continue;
      printed.source = which_;
      if (!printed.pci) printed.pci = only_gpu();
      recorder_.record(printed);
    }
  }

  void write_report(Result result, std::optional<Seconds> idle_inside) {
    result.repeat = attempt_.repeat;
    result.notes["conditions"] = describe(attempt_.conditions);
    if (idle_inside) {
      result.notes["longest idle inside"] = fmt::format("{:.1f} s", idle_inside->count());
    }
    result.leave_out("node", "not judged: the node, since none of gpuqual's checks ran");
    recorder_.record(std::move(result));
    recorder_.record(RunFinished{hunt_over_});
    write_reports(recorder_.run(), attempt_.folder);
  }

  const Attempt& attempt_;
  const Hunt& hunt_;
  const std::vector<Gpu> gpus_ = hunt_.gpus_of(attempt_.conditions);
  const Case which_{"Command", attempt_.conditions.gpu, attempt_.conditions.xnack};
  std::ostream nowhere_{nullptr};
  Recorder recorder_{attempt_.folder, Console(nowhere_, std::nullopt)};
  // These can record, so they are made once the journal has begun.
  std::optional<KernelLog> kernel_log_;
  std::optional<CommandTelemetry> telemetry_;
  std::optional<Exit> exit_;
  std::optional<std::string> hunt_over_;  // why, if the hunt stopped while the command ran
};

}  // namespace

Environment command_environment(const Conditions& conditions, const Hunt& hunt) {
  Environment environment = runtime_settings(conditions);
  if (conditions.xnack) environment["HSA_XNACK"] = conditions.xnack == Xnack::kOn ? "1" : "0";
  if (conditions.gpu || hunt.request.given.contains("--gpus")) {
    environment.merge(mask_for(hunt.gpus_of(conditions), hunt.node).value());
  }
  return environment;
}

Trial attempt_command(const Attempt& attempt, const Hunt& hunt) {
  return CommandTrial(attempt, hunt).run();
}

}  // namespace gpuqual::repro
