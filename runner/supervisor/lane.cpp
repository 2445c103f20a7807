#include "runner/supervisor/lane.hpp"

#include <fmt/format.h>

#include <csignal>
#include <system_error>
#include <utility>

#include "core/base/json.hpp"
#include "core/base/text.hpp"
#include "core/judge/run.hpp"
#include "core/node/host_trouble.hpp"
#include "diagnosis/log_scanner.hpp"
#include "runner/supervisor/interrupt.hpp"
#include "runner/supervisor/threads.hpp"
#include "runner/user_tests/power_switches.hpp"

namespace gpuqual {
namespace {

// The exit codes of verdicts. Anything else is a crash.
bool is_orderly(const Exit& exit) {
  return exit.signal == 0 && exit.code <= 3 && exit.code != kExitBadInput;
}

// A check's process knows nothing of conditions.
EventBody under_condition(EventBody event, const std::optional<Condition>& condition) {
  if (auto* result = std::get_if<Result>(&event)) result->condition = condition;
  if (auto* step = std::get_if<StepStarted>(&event)) step->condition = condition;
  auto* finding = std::get_if<Finding>(&event);
  if (finding != nullptr && finding->source && condition) {
    finding->message.erase(0, attributed(*finding->source, "").size());
    finding->source->condition = condition;
    finding->message = attributed(*finding->source, finding->message);
  }
  return event;
}

std::string log_name(const Job& job) {
  return (job.gpu ? fmt::format("gpu{}", *job.gpu) : "node") +
         (job.xnack ? fmt::format("-xnack-{}", to_string(*job.xnack)) : "") + ".log";
}

}  // namespace

std::vector<Gpu> gpus_affected_by(const Job& job, const RunContext& context) {
  if (!job.gpu) return context.gpus;
  std::vector<Gpu> gpus = {context.gpu(*job.gpu)};
  // A check of a package affects its other GPUs only if it may change their shared power settings.
  if (job.checks.front().scope != Scope::kPackage || !context.options.checks.allow_power_control) {
    return gpus;
  }
  for (const Gpu& other : context.node.gpus) {
    if (other.package == gpus[0].package && other.index != job.gpu) gpus.push_back(other);
  }
  return gpus;
}

Lane::Lane(Job job, RunContext& context) : job_(std::move(job)), context_(context) {
  for (const Gpu& gpu : context.gpus) {
    if (!job_.gpu || job_.gpu == gpu.index) gpus_.push_back(gpu.index);
  }
}

void Lane::advance() {
  if (worker_ && !failed_ && !interruption()) watch_worker();
  if (failed_) await_failed_process();
  if (!worker_ && !job_.checks.empty() && !interruption()) launch();
}

std::vector<LineStream*> Lane::streams() {
  if (!worker_ || failed_) return {};
  return {&worker_->process().channel(), &worker_->process().output()};
}

void Lane::launch() {
  const bool passive = job_.checks.front().is_passive();
  for (const int gpu : gpus_) {
    if (sensors(gpu).is_dead()) context_.lost.try_emplace(gpu, fmt::format("GPU {} is dead", gpu));
  }
  const auto lost = job_.gpu ? context_.lost.find(*job_.gpu) : context_.lost.begin();
  if (!passive && lost != context_.lost.end()) return block_remaining_checks(lost->second);
  if (!passive && context_.host_trouble) return block_for_host(*context_.host_trouble);
  if (!passive && !leave_out_busy_gpus()) return;

  CheckOptions options = context_.options.checks;
  options.seed = context_.round_seed;
  options.xnack = job_.xnack;
  if (job_.condition && options.idle_seconds) options.idle_seconds = job_.condition->idle_seconds;
  options.gpus.clear();
  for (const int gpu : gpus_) options.gpus.push_back(std::to_string(gpu));
  auto names = texts_of(job_.checks, &CheckSpec::name);

  probed_.reset();
  const auto suspect =
      std::ranges::find_if(gpus_, [&](int gpu) { return context_.suspect.contains(gpu); });
  if (!passive && suspect != gpus_.end()) {
    // The question is whether the GPU works at all, so it is put in the plainest conditions.
    probed_ = *suspect;
    names = {kProbeCheck};
    options.gpus = {std::to_string(*probed_)};
    if (options.xnack) options.xnack = Xnack::kOff;
    options.idle_seconds.reset();
  }
  made_progress_ = false;
  launched_ = context_.recorder.now();
  const CheckSetup setup{options,
                         context_.node,
                         context_.site.config_file(),
                         context_.site.baseline_file(),
                         context_.is_passive,
                         context_.recollection};
  try {
    worker_ =
        std::make_unique<Worker>(names, setup, context_.recorder.folder() / "logs" / log_name(job_),
                                 context_.monitor, probed_ ? "" : job_.program);
  } catch (const std::system_error& error) {
    if (!is_host_shortage(error.code().value())) throw;
    block_for_host(error.what());
  }
}

void Lane::block_for_host(const std::string& cause) {
  context_.recorder.report(kind::kHostTrouble, std::nullopt, cause);
  block_remaining_checks(cause);
}

// Returns whether any GPU is left. A check of the node goes on without the busy ones.
bool Lane::leave_out_busy_gpus() {
  if (job_.gpu) {
    const auto reason = context_.busy.why_left_alone(gpus_affected_by(job_, context_));
    if (reason) block_remaining_checks(*reason);
    return !reason;
  }
  for (const int gpu : std::vector(gpus_)) {
    const auto reason = context_.busy.why_left_alone({context_.gpu(gpu)});
    if (!reason) continue;
    std::erase(gpus_, gpu);
    if (gpus_.empty()) block_remaining_checks(*reason);
    for (const CheckSpec& check : job_.checks) {
      context_.recorder.record(
          Result{{check.name, gpu, job_.xnack, job_.condition}, Status::kBlocked, *reason});
    }
  }
  return !gpus_.empty();
}

void Lane::block_remaining_checks(const std::string& reason) {
  for (const CheckSpec& check : std::exchange(job_.checks, {})) {
    context_.recorder.record(Result{job_.case_of(check), Status::kBlocked, reason});
  }
}

void Lane::watch_worker() {
  // Asked first, so that everything it said before it ended is read below.
  const std::optional<Exit> exit = worker_->process().wait();
  try {
    for (const EventBody& event : worker_->receive()) {
      take(under_condition(event, job_.condition));
      if (other_job_came_ && !running_) return retire_worker();
    }
  } catch (const std::invalid_argument& nonsense) {
    return end_worker(Status::kCrash, fmt::format("the process {}", nonsense.what()));
  }
  if (worker_->at_end_of_check()) let_worker_go_on();
  if (exit && is_orderly(*exit) && made_progress_ && !running_) {
    retire_worker();
  } else if (exit && exit->was_told_to_stop()) {
    interrupt_with("gpuqual-suites", *exit);
  } else if (exit) {
    end_worker(Status::kCrash, "the process " + exit->describe(),
               exit->signal != 0 ? std::optional(exit->signal) : std::nullopt);
  } else if (const Seconds timeout = context_.options.timeout; worker_->silence() > timeout) {
    end_worker(Status::kHang, fmt::format("no progress for {:g} s", timeout.count()));
  }
}

void Lane::take(const EventBody& event) {
  const auto* result = std::get_if<Result>(&event);
  if (probed_) {
    made_progress_ = made_progress_ || (result != nullptr && !is_failure(result->status));
  } else if (const auto* started = std::get_if<CheckStarted>(&event);
             started != nullptr && !running_) {
    begin_check(started->check);
  } else if (const auto* step = std::get_if<StepStarted>(&event); step != nullptr && running_) {
    running_->step = step->step;
    running_->step_gpu = step->on_gpu;
    context_.recorder.record(event);
  } else if (result != nullptr && running_ && *result == job_.case_of(running_->spec)) {
    finish_check(*result);
  } else if (const auto* finding = std::get_if<Finding>(&event)) {
    take_finding(*finding);
  } else if (std::holds_alternative<VersionsSeen>(event)) {
    context_.recorder.record(event);
  } else {
    throw std::invalid_argument("sent a message out of turn");
  }
}

void Lane::begin_check(const std::string& name) {
  const auto spec = std::ranges::find(job_.checks, name, &CheckSpec::name);
  if (spec == job_.checks.end()) throw std::invalid_argument("began a check that was not planned");
  running_ = Running{.spec = *spec, .since = context_.recorder.now()};
  job_.checks.erase(spec);
  made_progress_ = true;
  running_->suppression = context_.kernel_log.suppress(logged_pci(), running_->spec.provokes);
  if (context_.switches != nullptr) running_->switch_mark = context_.switches->begin_test(gpus_);
  context_.recorder.record(CheckStarted{job_.case_of(running_->spec)});
  for (const int gpu : gpus_) {
    if (!running_->spec.is_passive()) {
      running_->ras_marks.emplace(context_.gpu(gpu).device_pci(), ras(gpu).mark());
    }
    sensors(gpu).sample_soon();
  }
}

// The next check waits for this, so that an error is charged to the one that provoked it.
void Lane::let_worker_go_on() {
  if (!running_) return worker_->release();
  if (!running_->ended) {
    running_->ended = Clock::now();
    for (const auto& [device, mark] : running_->ras_marks) context_.ras.at(device).refresh();
  }
  if (!counters_are_in()) return;
  if (context_.switches != nullptr && !context_.switches->is_settled(gpus_)) return;
  if (job_.gpu && context_.busy.is_shared(context_.gpu(*job_.gpu))) {
    // The other may be a child of the check, on its way out.
    if (since(*running_->ended) < kTimeToLeave) return;
    context_.busy.look_during_check(context_.gpu(*job_.gpu));
    other_job_came_ = true;
  }
  worker_->release();
}

bool Lane::counters_are_in() const {
  return std::ranges::all_of(gpus_, [this](int gpu) { return ras(gpu).is_up_to_date(); });
}

void Lane::take_finding(const Finding& finding) {
  if (running_) running_->findings.push_back(finding);
  if (!running_ || finding.category != Category::kSpeed) context_.recorder.record(finding);
}

void Lane::report_held_findings(Result& result) {
  const auto other_job =
      other_job_came_ ? context_.busy.why_left_alone({context_.gpu(*job_.gpu)}) : std::nullopt;
  if (other_job) discount_speed(result, running_->findings, *other_job);
  if (context_.switches != nullptr) {
    excuse_speed(result, running_->findings);
    context_.switches->end_test(gpus_, running_->switch_mark, result);
  }
  for (const Finding& finding : running_->findings) {
    if (finding.category == Category::kSpeed) context_.recorder.record(finding);
  }
}

void Lane::finish_check(Result result) {
  report_held_findings(result);
  context_.kernel_log.advance();
  if (const auto logged = context_.kernel_log.worst_since(running_->since, logged_pci()))
    charge_kernel_log(result, *logged);
  for (const auto& [device, mark] : running_->ras_marks) {
    context_.ras.at(device).add_changes(mark, result);
  }
  if (result.status >= Status::kWarn) {
    result.repeat = context_.repeat_command(result);
  }
  running_.reset();
  context_.recorder.record(std::move(result));
}

std::optional<std::string> Lane::host_cause_of_failure() const {
  Child& process = worker_->process();
  if (process.is_stopped()) return "it was stopped, by SIGSTOP or a debugger";
  // The supervisor itself kills one that has stopped reading.
  if (failed_->signal == SIGKILL && !process.channel().is_stalled())
    return "that signal comes from the out-of-memory killer, a scheduler or a person, and no GPU";
  if (failed_->signal == SIGXFSZ) return "it met the limit of `ulimit -f`";
  if (failed_->signal == SIGXCPU) return "it met the limit of `ulimit -t`";
  return process.wait() ? host_shortage(1) : std::nullopt;
}

void Lane::end_worker(Status status, const std::string& what_happened, std::optional<int> signal) {
  failed_ = FailedProcess{status, what_happened, signal};
  if (!worker_->process().wait()) failed_->threads = read_threads(worker_->process().pid());
  failed_->host_cause = host_cause_of_failure();
  failed_->held = context_.options.hold && status == Status::kHang;
  // A debugger takes seconds, which a scheduler's health check does not have. The first hang of a
  // run tells the most.
  if (status == Status::kHang && !failed_->host_cause && !context_.is_passive &&
      !context_.has_stacks) {
    context_.has_stacks = true;
    failed_->stacks.emplace(worker_->process().pid());
  } else {
    let_failed_process_go();
  }
}

void Lane::let_failed_process_go() {
  failed_->since = Clock::now();
  if (!failed_->held) worker_->process().kill_group();
  for (const int gpu : gpus_) {
    sensors(gpu).refresh();
    ras(gpu).refresh();
  }
}

void Lane::await_failed_process() {
  // A hang counts, even if the run is interrupted before all about it is known.
  const bool is_last_call = failed_->status == Status::kHang && interruption();
  if (failed_->stacks) {
    if (!failed_->stacks->advance() && !is_last_call) return;
    keep_stacks(failed_->stacks->text(), context_.recorder.folder());
    failed_->stacks.reset();
    let_failed_process_go();
  }
  const bool gone = failed_->held || worker_->process().wait().has_value();
  const auto is_read = [this](int gpu) { return sensors(gpu).is_up_to_date(); };
  const bool is_all_known = gone && counters_are_in() && std::ranges::all_of(gpus_, is_read);
  if (!is_all_known && !is_last_call && since(failed_->since) < kTimeToDie) return;

  std::string what_happened = failed_->what_happened;
  if (!gone && !is_last_call)
    what_happened += fmt::format("; process {} cannot be killed", worker_->process().pid());
  if (probed_) {
    record_failed_probe();
  } else {
    record_failed_process(what_happened);
  }
  if (failed_->held && !is_last_call)
    hold_for_debugger(worker_->process().pid(), context_.recorder.folder());
  if (probed_ || !gone) {
    for (const int gpu : probed_ ? std::vector{*probed_} : gpus_) {
      context_.lost[gpu] =
          fmt::format("GPU {} has not answered since {}", gpu, context_.suspect.at(gpu));
    }
  }
  failed_.reset();
  retire_worker();
}

// After a hang in a check of the node, this is what tells which GPU it was.
void Lane::record_failed_probe() {
  const std::string& pci = context_.gpu(*probed_).pci;
  const auto names_it = [&](const Finding& finding) {
    return finding.pci == pci && finding.severity == Severity::kFail;
  };
  if (failed_->host_cause || std::ranges::any_of(context_.recorder.run().findings, names_it))
    return;
  context_.recorder.report(
      failed_->status == Status::kHang ? kind::kHang : kind::kCrash, pci,
      fmt::format("after {}, GPU {} could not run one small kernel: {}",
                  context_.suspect.at(*probed_), *probed_, failed_->what_happened));
}

void Lane::record_failed_process(const std::string& what_happened) {
  // A process that never began a check is charged to the first, so that the job moves on.
  if (!made_progress_) begin_check(job_.checks.front().name);
  const Case which{running_ ? running_->spec.name : "Shutdown", job_.gpu, job_.xnack,
                   job_.condition};
  Result result{which, failed_->status, what_happened};
  result.step = running_ ? running_->step : "outside any check";
  if (result.step) result.message += fmt::format(", in step '{}'", *result.step);
  result.evidence = gather_evidence();
  const std::vector<std::string>& last_words = result.evidence->runtime_messages;
  if (!last_words.empty()) result.message += "\nits last message: " + last_words.back();

  const bool step_names_gpu =
      running_ && running_->step_gpu && std::ranges::count(gpus_, *running_->step_gpu) > 0;
  const std::optional<std::string> blamed =
      step_names_gpu ? context_.gpu(*running_->step_gpu).pci : pci();
  if (failed_->host_cause) {
    result.status = Status::kBlocked;
    result.message = fmt::format("{}; {}", first_line(result.message), *failed_->host_cause);
    context_.recorder.record(finding_from(which, kind::kHostTrouble, std::nullopt, result.message));
  } else {
    Finding ending = finding_from(
        which, result.status == Status::kHang ? kind::kHang : kind::kCrash, blamed, result.message);
    ending.signal = failed_->signal;
    context_.recorder.record(std::move(ending));
  }
  LogScanner scanner;
  scanner.feed(join(last_words, "\n"));
  for (Finding finding : scanner.findings()) {
    finding.pci = blamed;
    context_.recorder.record(std::move(finding));
  }
  for (const int gpu : gpus_) {
    context_.suspect[gpu] = fmt::format("the {} in {}", to_string(failed_->status), which.check);
  }
  if (!running_) return context_.recorder.record(std::move(result));
  result.seconds = context_.recorder.now() - running_->since;
  finish_check(std::move(result));
}

Evidence Lane::gather_evidence() {
  context_.kernel_log.advance();
  const double began = running_ ? running_->since : launched_;
  Evidence evidence{failed_->threads, worker_->last_output(),
                    context_.kernel_log.lines_since(began)};
  for (const int gpu : gpus_) {
    const std::vector<Sample> samples = sensors(gpu).recent_samples();
    evidence.telemetry.insert(evidence.telemetry.end(), samples.begin(), samples.end());
  }
  if (!running_) return evidence;
  for (const auto& [device, mark] : running_->ras_marks) {
    const auto changes = context_.ras.at(device).changes_since(mark);
    if (!changes) continue;
    if (!evidence.ras_changes) evidence.ras_changes.emplace();
    for (const auto& [counter, change] : *changes) (*evidence.ras_changes)[counter] += change;
  }
  return evidence;
}

void Lane::retire_worker() {
  if (probed_) context_.suspect.erase(*probed_);
  worker_.reset();
  other_job_came_ = false;
  // A check that asked for quiet may not have lived to take it back.
  for (const int gpu : gpus_) context_.monitor.post(gpu, request::SetQuiet{.quiet = false});
}

std::optional<std::string> Lane::pci() const {
  if (!job_.gpu) return std::nullopt;
  return context_.gpu(*job_.gpu).pci;
}

// The driver logs for all partitions under the address of their device.
std::optional<std::string> Lane::logged_pci() const {
  if (!job_.gpu) return std::nullopt;
  return context_.gpu(*job_.gpu).device_pci();
}

}  // namespace gpuqual
