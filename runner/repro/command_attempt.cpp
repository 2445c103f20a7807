// One trial of the user's command.
#include <fmt/core.h>

#include <csignal>
#include <thread>

#include "core/base/json.hpp"
#include "core/judge/run.hpp"
#include "reports/formats.hpp"
#include "runner/repro/attempt.hpp"
#include "runner/supervisor/lane.hpp"
#include "runner/supervisor/setup.hpp"
#include "runner/supervisor/threads.hpp"

namespace gpuqual::repro {
namespace {

constexpr Seconds kLookEvery = 50ms;

// The command and all that it starts.
class Program {
 public:
  Program(const std::vector<std::string>& command, const Environment& environment,
          const std::filesystem::path& log_file)
      : log_(log_file), child_(command, environment) {}
  ~Program() { kill_family(); }
  Program(const Program&) = delete;
  Program& operator=(const Program&) = delete;

  // How it ended; none if it fell silent first.
  std::optional<Exit> watch(Seconds watchdog, const TimeBudget& budget) {
    auto last_heard = Clock::now();
    while (true) {
      const std::optional<Exit> exit = child_.wait();
      const size_t before = child_.output().bytes_received();
      log_.collect(child_.output());
      longest_silence_ = std::max(longest_silence_, since(last_heard));
      if (child_.output().bytes_received() > before) last_heard = Clock::now();
      if (exit || since(last_heard) > watchdog) return exit;
      budget.check();
      LineStream::wait_for_any(std::array{&child_.output()}, kLookEvery);
    }
  }

  std::vector<ThreadState> threads() const {
    std::vector<ThreadState> all;
    for (const Process& process : process_family(pid())) {
      const std::vector<ThreadState> own = read_threads(process.pid);
      all.insert(all.end(), own.begin(), own.end());
    }
    return all;
  }

  // False if it will not die.
  bool end() {
    kill_family();
    return child_.wait(kTimeToDie).has_value();
  }

  std::vector<std::string> last_lines() {
    log_.collect(child_.output());
    return log_.last_lines();
  }

  pid_t pid() const { return child_.pid(); }
  Seconds longest_silence() const { return longest_silence_; }

 private:
  void kill_family() {
    // Once it has ended, its number may be someone else's.
    if (child_.wait()) return;
    for (const Process& process : process_family(pid())) kill(process.pid, SIGKILL);
    child_.kill_group();
  }

  OutputLog log_;
  Child child_;
  Seconds longest_silence_{};
};

// Only once it hangs: reading the sensors any sooner could keep the GPU awake.
std::vector<Sample> sample_once(const Inventory& node, const std::vector<Gpu>& gpus, double time) {
  std::vector<Sample> samples;
  try {
    MonitorLink monitor;
    monitor.post(std::nullopt, request::AdoptInventory{.node = node});
    for (const Gpu& gpu : gpus) samples.emplace_back(monitor.sample(gpu)).time = time;
  } catch (const MonitorError&) {
    return samples;
  }
  return samples;
}

// A shell, `env` and the loader give these codes for a program that they cannot start.
void require_started(const Exit& exit, const std::vector<std::string>& last_lines) {
  if (exit.code != 126 && exit.code != 127) return;
  throw std::runtime_error(fmt::format("the command cannot be started: it {}{}", exit.describe(),
                                       last_lines.empty() ? "" : ": " + last_lines.back()));
}

Result judge(const std::optional<Exit>& exit, Seconds watchdog) {
  if (!exit) return {{}, Status::kHang, fmt::format("no output for {:g} s", watchdog.count())};
  if (exit->signal == 0 && exit->code == 0) return {};
  // A shell reports the signal that ended its command as 128 and the signal's number.
  const bool crashed = exit->signal != 0 || (exit->code > 128 && exit->code < 128 + SIGRTMIN);
  return {{}, crashed ? Status::kCrash : Status::kFail, "the command " + exit->describe()};
}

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
  const Conditions& conditions = attempt.conditions;
  const std::vector<Gpu> gpus = hunt.gpus_of(conditions);
  const Case which{"Command", conditions.gpu, conditions.xnack};
  std::ostream nowhere(nullptr);
  Recorder recorder(attempt.folder, Console(nowhere, std::nullopt));
  recorder.record(describe_start(hunt.request.run, hunt.request.site));
  recorder.record(describe_node(hunt.node));
  recorder.record(VersionsSeen{hunt.node.versions});
  recorder.record(CheckStarted{which});
  KernelLog kernel_log(hunt.node, gpus, recorder);

  while (recorder.now() < conditions.idle.count()) {
    attempt.budget.check();
    std::this_thread::sleep_for(kLookEvery);
  }
  Program program(hunt.request.command, command_environment(conditions, hunt),
                  attempt.folder / "logs" / "command.log");
  const std::optional<Exit> exit = program.watch(attempt.watchdog, attempt.budget);
  if (exit && exit->was_told_to_stop()) throw HuntOver("the command " + exit->describe());
  if (exit && hunt.trials.empty()) require_started(*exit, program.last_lines());

  Result result = judge(exit, attempt.watchdog);
  static_cast<Case&>(result) = which;
  result.seconds = recorder.now();
  result.notes["conditions"] = describe(conditions);
  Evidence evidence;
  if (!exit) {
    evidence.threads = program.threads();
    evidence.telemetry = sample_once(hunt.node, gpus, recorder.now());
    if (hunt.request.run.hold) hold_for_debugger(program.pid(), attempt.folder);
    if (!program.end())
      result.message += fmt::format("; process {} cannot be killed", program.pid());
  }
  kernel_log.advance();
  const std::optional<Finding> logged = kernel_log.worst_since(0, std::nullopt);
  if (logged && logged->severity == Severity::kFail) charge_kernel_log(result, *logged);
  if (is_failure(result.status)) {
    evidence.runtime_messages = program.last_lines();
    evidence.kernel_log = kernel_log.lines_since(0);
    result.evidence = evidence;
    recorder.record(result);
    recorder.record(RunFinished{});
    write_reports(recorder.run(), attempt.folder);
  }
  return {.conditions = conditions,
          .status = result.status,
          .message = result.message,
          .longest_silence = program.longest_silence()};
}

}  // namespace gpuqual::repro
