#include "runner/user_tests/test_lane.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cctype>
#include <system_error>
#include <utility>

#include "core/base/text.hpp"
#include "core/node/gpu_users.hpp"
#include "runner/supervisor/interrupt.hpp"
#include "runner/supervisor/lane.hpp"
#include "runner/supervisor/threads.hpp"
#include "runner/user_tests/power_switches.hpp"

namespace gpuqual {
namespace {

// Relative to the run's folder. The number keeps names apart that differ only in odd characters.
std::filesystem::path test_log_name(const Case& which, size_t index, size_t round) {
  std::string name(whole_characters(which.check, 100));
  std::ranges::replace_if(
      name, [](unsigned char letter) { return std::isalnum(letter) == 0 && letter != '.'; }, '_');
  std::string folder = which.gpu ? fmt::format("gpu{}", *which.gpu) : "node";
  if (which.xnack) folder += fmt::format("-xnack-{}", to_string(*which.xnack));
  if (const std::string label = label_of(which.condition); !label.empty()) folder += "-" + label;
  return std::filesystem::path("logs") / "tests" / folder /
         fmt::format("{}-{}{}.log", index + 1, name,
                     round > 0 ? fmt::format("-round-{}", round + 1) : "");
}

}  // namespace

std::optional<std::string> why_unusable(int gpu, RunContext& context) {
  if (context.sensors.at(gpu).is_dead())
    context.lost.try_emplace(gpu, fmt::format("GPU {} is dead", gpu));
  if (context.lost.contains(gpu)) return context.lost.at(gpu);
  return context.busy.why_left_alone({context.gpu(gpu)});
}

void TestLane::advance() {
  // Tests that do not run take no time, and the watches must get their turn between them.
  constexpr int kMostSteps = 200;
  const auto step = [this] {
    switch (state_) {
      case State::kFree:
        return take_turn();
      case State::kProbingFirst:
        return probe_suspects() && begin();
      case State::kIdling:
        return launch();
      case State::kRunning:
        return watch();
      case State::kEnding:
        return stacks_ ? keep_stacks_of_hang() : conclude();
      case State::kProbingAfter:
        if (!probe_suspects()) return false;
        stage_.queue.finish(current_.turn, current_.result.status);
        enter(State::kFree);
    }
    return true;
  };
  for (int steps = 0; steps < kMostSteps && !interruption() && step();) ++steps;
  // A hang counts, even if the run is interrupted before all about it is known.
  if (interruption() && state_ == State::kEnding && current_.result.status == Status::kHang) {
    if (stacks_) keep_stacks_of_hang();
    conclude();
  }
}

std::vector<LineStream*> TestLane::streams() {
  if (probe_) return probe_->streams();
  if (!process_ || current_.is_held) return {};
  return {&process_->child().output()};
}

bool TestLane::is_ending() const {
  return state_ == State::kRunning && process_->child().output().ended();
}

std::vector<Gpu> TestLane::gpus() const {
  return list_of<Gpu>(current_.gpus, [this](int gpu) { return context_.gpu(gpu); });
}

void TestLane::enter(State state) {
  state_ = state;
  current_.since = Clock::now();
}

bool TestLane::take_turn() {
  // Where any GPU will do, one that cannot work leaves the tests to the others, if there are any.
  const auto is_usable = [this](const Gpu& gpu) { return !why_unusable(gpu.index, context_); };
  if (stage_.condition.on_any_gpu && why_unusable(gpu_, context_) &&
      std::ranges::any_of(context_.gpus, is_usable)) {
    stage_.queue.retire(gpu_);
    return false;
  }
  const std::optional<TestTurn> turn = stage_.queue.take(gpu_);
  if (!turn) return false;
  current_ = {.turn = *turn, .gpus = {gpu_}};
  if (test().needs_all_gpus) current_.gpus = list_of<int>(context_.gpus, &Gpu::index);
  const auto gpu = current_.gpus.size() == 1 ? std::optional(gpu_) : std::nullopt;
  current_.result = Result{{test().name, gpu, stage_.xnack, stage_.condition}};
  const auto status = context_.recorder.run().status_before_resume(current_.result);
  const auto own_gpu = stage_.condition.on_any_gpu ? std::nullopt : std::optional(gpu_);
  if (status && !stage_.repeated.contains({turn->test, own_gpu})) {
    stage_.queue.finish(current_.turn, *status);
    return true;
  }
  enter(State::kProbingFirst);
  return true;
}

// Returns whether none of the test's GPUs is still in doubt.
bool TestLane::probe_suspects() {
  if (probe_) {
    if (!probe_->advance()) return false;
    const int gpu = probe_->gpu();
    const std::string since_what = context_.suspect.extract(gpu).mapped();
    if (probe_->failure()) {
      context_.lost[gpu] = fmt::format("GPU {} has not answered since {}", gpu, since_what);
      context_.recorder.report(probe_->failure_kind(), context_.gpu(gpu).pci,
                               fmt::format("after {}, GPU {} could not run one small kernel: {}",
                                           since_what, gpu, *probe_->failure()));
    }
    probe_.reset();
  }
  for (const int gpu : current_.gpus) {
    if (!context_.suspect.contains(gpu) || why_unusable(gpu, context_)) continue;
    const auto plainest = stage_.xnack ? std::optional(Xnack::kOff) : std::nullopt;
    probe_ = std::make_unique<GpuProbe>(gpu, plainest, context_);
    return false;
  }
  return true;
}

std::optional<NotRun> TestLane::obstacle() {
  std::optional<NotRun> own = why_not_run(test(), stage_.xnack, gpus(), context_.node);
  if (own && own->status == Status::kSkip) return own;
  if (stage_.obstacle) return stage_.obstacle;
  if (current_.turn.blocked) return NotRun{Status::kBlocked, *current_.turn.blocked};
  if (own) return own;
  for (const int gpu : current_.gpus) {
    if (const auto reason = why_unusable(gpu, context_)) return NotRun{Status::kBlocked, *reason};
  }
  // The tests on the other GPUs may still need its fixture.
  if (context_.switches == nullptr || test().serves_others()) return std::nullopt;
  return context_.switches->obstacle(current_.gpus);
}

void TestLane::give_up(const NotRun& why) {
  set_quiet(false);
  current_.result.worsen(why.status, why.reason);
  record();
}

void TestLane::set_quiet(bool quiet) {
  if (std::exchange(current_.is_quiet, quiet) == quiet) return;
  for (const int gpu : current_.gpus) {
    context_.monitor.post(gpu, request::SetQuiet{.quiet = quiet});
    if (!quiet) context_.sensors.at(gpu).sample_soon();
  }
}

bool TestLane::begin() {
  if (const std::optional<NotRun> why = obstacle()) {
    give_up(*why);
    return true;
  }
  const Case& which = current_.result;
  current_.began = context_.recorder.now();
  context_.recorder.record(CheckStarted{which});
  for (const Gpu& gpu : gpus())
    current_.ras_marks.emplace(gpu.device_pci(), context_.ras.at(gpu.device_pci()).mark());
  if (const double gap = stage_.condition.idle_seconds; gap > 0) {
    set_quiet(true);
    context_.recorder.record(StepStarted{which, fmt::format("idle for {:g} s", gap), gap});
  }
  enter(State::kIdling);
  return true;
}

bool TestLane::launch() {
  if (since(current_.since).count() < stage_.condition.idle_seconds) return false;
  Result& result = current_.result;
  if (current_.is_quiet) context_.recorder.record(StepStarted{result, "the test itself"});
  const std::filesystem::path log =
      test_log_name(result, current_.turn.test, context_.round_seed - context_.options.checks.seed);
  try {
    process_ = std::make_unique<TestProcess>(
        test(), environment_of(test(), stage_.xnack, gpus(), context_.node),
        context_.recorder.folder() / log, context_.site);
  } catch (const std::system_error& error) {
    context_.recorder.report(kind::kHostTrouble, std::nullopt, error.what());
    give_up({Status::kBlocked, error.what()});
    return true;
  }
  result.notes["log"] = log.string();
  if (context_.switches != nullptr)
    current_.switch_mark = context_.switches->begin_test(current_.gpus);
  for (const int gpu : current_.gpus) context_.sensors.at(gpu).sample_soon();
  enter(State::kRunning);
  return true;
}

bool TestLane::watch() {
  // The test must be the first to wake its GPU, but one that never opens it still gets samples.
  constexpr Seconds kTimeToOpen = 2s;
  if (current_.is_quiet &&
      (since(current_.since) > kTimeToOpen ||
       std::ranges::any_of(read_gpu_users(context_.gpu(gpu_)),
                           [](const GpuUser& user) { return user.queues > 0; }))) {
    set_quiet(false);
  }
  Result& result = current_.result;
  if (process_->advance()) {
    process_->judge(context_.gpu(gpu_), result);
  } else if (const auto overdue = process_->why_overdue(stage_.longest_silence)) {
    const bool is_stopped = process_->child().is_stopped();
    result.worsen(is_stopped ? Status::kBlocked : Status::kHang,
                  is_stopped ? "it was stopped, by SIGSTOP or a debugger" : *overdue);
    current_.threads = process_->threads();
    current_.is_held = context_.options.hold && !is_stopped;
    // A debugger takes seconds, and the first hang of a run tells the most.
    if (!is_stopped && !std::exchange(context_.has_stacks, true))
      stacks_.emplace(process_->child().pid());
    if (!stacks_ && !current_.is_held) process_->kill_family();
  } else {
    return false;
  }
  result.seconds = since(current_.since).count();
  set_quiet(false);
  for (const auto& [device, mark] : current_.ras_marks) context_.ras.at(device).refresh();
  for (const int gpu : current_.gpus) {
    if (is_failure(result.status)) context_.sensors.at(gpu).refresh();
  }
  enter(State::kEnding);
  return true;
}

bool TestLane::keep_stacks_of_hang() {
  process_->advance();  // or its unread output would keep the supervisor's loop spinning
  if (!stacks_->advance() && !interruption()) return false;
  keep_stacks(stacks_->text(), context_.recorder.folder());
  stacks_.reset();
  if (!current_.is_held) process_->kill_family();
  enter(State::kEnding);
  return true;
}

// The next test waits for the counters, so that an error is charged to the one that provoked it.
bool TestLane::conclude() {
  Result& result = current_.result;
  const std::optional<Exit> exit = current_.is_held ? Exit() : process_->advance();
  const auto is_read = [&](const Gpu& gpu) {
    return context_.ras.at(gpu.device_pci()).is_up_to_date() &&
           (!is_failure(result.status) || context_.sensors.at(gpu.index).is_up_to_date());
  };
  const bool is_all_known =
      exit && std::ranges::all_of(gpus(), is_read) &&
      (context_.switches == nullptr || context_.switches->is_settled(current_.gpus));
  const bool is_last_call = result.status == Status::kHang && interruption();
  if (!is_all_known && !is_last_call && since(current_.since) < kTimeToDie) return false;
  // A scheduler signals a job's children first, and that is no fault of the test.
  if (exit && exit->was_told_to_stop() && !is_last_call && since(current_.since) < 1s) return false;

  const pid_t pid = process_->child().pid();
  for (const int gpu : current_.gpus) {
    if (result.status < Status::kHang) break;
    context_.suspect[gpu] = fmt::format("the {} in {}", to_string(result.status), result.check);
    if (exit || is_last_call) continue;
    context_.lost[gpu] =
        fmt::format("GPU {} is held by process {}, which cannot be killed since {}", gpu, pid,
                    context_.suspect[gpu]);
    context_.recorder.report(kind::kHang, context_.gpu(gpu).pci, context_.lost[gpu]);
  }
  if (is_failure(result.status)) {
    context_.recorder.record(finding_from(result, kind::kTestFailed, std::nullopt, result.message));
  }
  add_surroundings(result);
  if (!result.measurements.empty()) stage_.measured_on[current_.turn.test] = gpu_;
  record();
  if (current_.is_held && !is_last_call) hold_for_debugger(pid, context_.recorder.folder());
  process_.reset();
  return true;
}

void TestLane::add_surroundings(Result& result) {
  if (context_.switches != nullptr && !test().serves_others())
    context_.switches->end_test(current_.gpus, current_.switch_mark, result);
  context_.kernel_log.advance();
  const auto device = result.gpu ? std::optional(context_.gpu(gpu_).device_pci()) : std::nullopt;
  if (const auto logged = context_.kernel_log.worst_since(current_.began, device))
    charge_kernel_log(result, *logged);
  Evidence evidence{current_.threads, process_->last_lines(),
                    context_.kernel_log.lines_since(current_.began)};
  for (const auto& [pci, mark] : current_.ras_marks) {
    context_.ras.at(pci).add_changes(mark, result);
    const auto changes = context_.ras.at(pci).changes_since(mark);
    if (!changes) continue;
    if (!evidence.ras_changes) evidence.ras_changes.emplace();
    for (const auto& [counter, change] : *changes) (*evidence.ras_changes)[counter] += change;
  }
  if (const auto own = own_xnack_mode(test()); own && stage_.xnack && own != stage_.xnack)
    result.notes["XNACK"] = fmt::format("{}, which it sets itself", to_string(*own));
  if (const std::vector<std::string> masks = own_masks(test()); !masks.empty())
    result.notes["GPUs"] = "it chooses them itself, with " + join(masks);
  if (is_failure(result.status)) {
    for (const int gpu : current_.gpus) {
      for (const Sample& sample : context_.sensors.at(gpu).recent_samples()) {
        if (sample.time >= current_.began) evidence.telemetry.push_back(sample);
      }
    }
    result.evidence = std::move(evidence);
    return;
  }
  const auto note_last_lines = [&](const char* name, std::vector<std::string> lines) {
    constexpr size_t kMostLines = 5;
    if (lines.size() > kMostLines) lines.erase(lines.begin(), lines.end() - kMostLines);
    if (!lines.empty()) result.notes[name] = clipped(join(lines, "\n"), 1000);
  };
  note_last_lines("output", evidence.runtime_messages);
  note_last_lines("kernel log", evidence.kernel_log.value_or(std::vector<std::string>()));
}

void TestLane::record() {
  Result& result = current_.result;
  if (result.status >= Status::kWarn) result.repeat = context_.repeat_command(result);
  context_.recorder.record(result);
  enter(State::kProbingAfter);
}

}  // namespace gpuqual
