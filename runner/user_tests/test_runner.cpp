#include "runner/user_tests/test_runner.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <list>
#include <set>
#include <system_error>
#include <utility>

#include "core/base/text.hpp"
#include "core/judge/test_table.hpp"
#include "core/node/host_trouble.hpp"
#include "core/profiles/architecture.hpp"
#include "runner/supervisor/interrupt.hpp"
#include "runner/user_tests/power_switches.hpp"
#include "runner/user_tests/workload.hpp"

namespace gpuqual {
namespace {

constexpr Seconds kLongestWaitOfStage = 20ms;
// A process closes its output a moment before it can be reaped.
constexpr Seconds kWaitForExit = 1ms;

// Fixtures, and checks that share the run's conditions, cannot stand in for the tests themselves.
bool passes_without_a_test(const std::vector<UserTest>& tests, const Run& run) {
  std::set<std::string> names;
  for (const UserTest& test : tests) {
    if (!test.serves_others()) names.insert(test.name);
  }
  bool another_passed = false;
  for (const Result& result : run.results) {
    if (!result.condition || result.status == Status::kSkip) continue;
    if (names.contains(result.check)) return false;
    another_passed = true;
  }
  return another_passed && !names.empty() && run.waiting.empty();
}

// By test, the GPU on which it gave figures before the run was stopped.
std::map<size_t, int> gpus_of_earlier_figures(const std::vector<UserTest>& tests, const Run& run) {
  std::map<std::string, int> by_name;
  for (const Result& result : run.results) {
    if (result.condition && result.gpu && !result.measurements.empty())
      by_name.try_emplace(result.check, *result.gpu);
  }
  std::map<size_t, int> gpus;
  for (size_t test = 0; test < tests.size(); ++test) {
    if (by_name.contains(tests[test].name)) gpus[test] = by_name.at(tests[test].name);
  }
  return gpus;
}

}  // namespace

TestRunner::TestRunner(RunContext& context, Watch watch)
    : context_(context), watch_(std::move(watch)) {
  if (context.tests.empty()) return;
  measured_on_ = gpus_of_earlier_figures(context.tests, context.recorder.run());
  if (!context.gpus.front().is_amd()) {
    modes_ = {std::nullopt};
    return;
  }
  const auto lacks_xnack = [&](const Gpu& gpu) {
    return why_no_xnack(gpu, context.node).has_value();
  };
  if (std::ranges::all_of(context.gpus, lacks_xnack))
    why_no_xnack_ = why_no_xnack(context.gpus.front(), context.node);
  for (const Xnack mode : context.options.modes()) {
    // Asked for by itself, the mode stays, and its tests are skipped.
    if (mode == Xnack::kOn && why_no_xnack_ && !modes_.empty()) {
      context.recorder.report(kind::kXnackLeftOut, std::nullopt,
                              "XNACK on is left out: " + *why_no_xnack_);
    } else {
      modes_.emplace_back(mode);
    }
  }
}

TestStage TestRunner::make_stage(std::optional<Xnack> xnack, const Condition& condition) const {
  const std::vector<int> gpus = list_of<int>(context_.gpus, &Gpu::index);
  const bool on_each_gpu = !context_.options.checks.gpus.empty() || gpus.size() == 1;
  TestStage stage{context_.tests, xnack, condition, TestQueue(context_.tests, gpus, on_each_gpu)};
  stage.condition.on_any_gpu = !on_each_gpu;
  stage.longest_silence = silence_allowed(context_.options);
  return stage;
}

std::vector<Case> TestRunner::cases() const {
  std::vector<Case> cases;
  if (modes_.empty()) return cases;
  const TestStage stage = make_stage({}, {});
  const auto turns = stage.queue.planned();
  cases.reserve(modes_.size() * context_.options.conditions().size() * turns.size());
  for (const std::optional<Xnack> xnack : modes_) {
    for (Condition condition : context_.options.conditions()) {
      condition.on_any_gpu = stage.condition.on_any_gpu;
      for (const auto& [test, gpu] : turns)
        cases.push_back({context_.tests[test].name, gpu, xnack, condition});
    }
  }
  return cases;
}

// HSA_XNACK is only a wish, and no test may pass under the wrong label.
std::optional<NotRun> TestRunner::confirm_mode(Xnack mode) {
  if (mode == Xnack::kOn && why_no_xnack_) return NotRun{Status::kSkip, *why_no_xnack_};
  if (confirmed_modes_.contains(mode)) return confirmed_modes_.at(mode);
  for (const Gpu& gpu : context_.gpus) {
    if (why_unusable(gpu.index, context_) || context_.suspect.contains(gpu.index)) continue;
    if (mode == Xnack::kOn && why_no_xnack(gpu, context_.node)) continue;
    GpuProbe probe(gpu.index, mode, context_);
    while (!interruption() && !probe.advance()) watch_(probe.streams(), kLongestWaitOfStage);
    if (probe.failure()) {
      context_.recorder.report(
          probe.failure_kind(), gpu.pci,
          fmt::format("GPU {} could not run one small kernel with XNACK {}: {}", gpu.index,
                      to_string(mode), *probe.failure()));
      context_.suspect[gpu.index] = fmt::format("a failed start with XNACK {}", to_string(mode));
      continue;
    }
    if (!probe.refusal()) return confirmed_modes_[mode] = std::nullopt;
    context_.recorder.record(*probe.refusal());
    return confirmed_modes_[mode] = NotRun{Status::kBlocked, probe.refusal()->message};
  }
  return std::nullopt;
}

// What a fixture had set up may be gone after a stop, or half there. So each one that is still
// needed is cleaned up, and then set up again.
void TestRunner::reopen_fixtures(TestStage& stage, std::optional<int> gpu) {
  const std::vector<UserTest>& tests = stage.tests;
  std::set<std::string> needed;
  std::vector<size_t> passed_setups;
  for (size_t i = 0; i < tests.size(); ++i) {
    const UserTest& test = tests[i];
    if (!test.serves_others() && test.needs_fixtures.empty()) continue;
    const bool has_several = test.needs_all_gpus && context_.gpus.size() > 1;
    const std::optional<Status> status = context_.recorder.run().status_before_resume(
        {test.name, has_several ? std::nullopt : gpu, stage.xnack, stage.condition});
    if (!status) {
      needed.insert(test.needs_fixtures.begin(), test.needs_fixtures.end());
      needed.insert(test.cleans_up.begin(), test.cleans_up.end());
    } else if (!test.sets_up.empty() && *status < Status::kBlocked && *status != Status::kSkip) {
      passed_setups.push_back(i);
    }
  }
  std::set<std::string> reopened;
  const auto is_needed = [&](const std::string& fixture) { return needed.contains(fixture); };
  // A set-up may need a fixture itself.
  for (size_t known = 0; std::exchange(known, needed.size()) != needed.size();) {
    for (const size_t setup : passed_setups) {
      if (std::ranges::none_of(tests[setup].sets_up, is_needed)) continue;
      stage.repeated.emplace(setup, gpu);
      reopened.insert(tests[setup].sets_up.begin(), tests[setup].sets_up.end());
      needed.insert(tests[setup].needs_fixtures.begin(), tests[setup].needs_fixtures.end());
    }
  }
  const auto is_reopened = [&](const std::string& fixture) { return reopened.contains(fixture); };
  for (size_t i = 0; i < tests.size(); ++i) {
    if (std::ranges::none_of(tests[i].cleans_up, is_reopened)) continue;
    stage.repeated.emplace(i, gpu);
    run_unjudged(tests[i], stage, gpu);
  }
}

void TestRunner::run_unjudged(const UserTest& test, const TestStage& stage,
                              std::optional<int> gpu) try {
  std::vector<Gpu> gpus = context_.gpus;
  std::erase_if(gpus, [&](const Gpu& each) {
    return (gpu && each.index != *gpu && !test.needs_all_gpus) ||
           why_unusable(each.index, context_).has_value();
  });
  if (gpus.empty() || interruption() || why_not_run(test, stage.xnack, gpus, context_.node)) return;
  TestProcess process(test, environment_of(test, stage.xnack, gpus, context_.node),
                      context_.recorder.folder() / "logs/tests/before-resume.log", context_.site);
  while (!interruption() && !process.advance() && !process.why_overdue(stage.longest_silence))
    watch_({&process.child().output()}, kLongestWaitOfStage);
} catch (const std::system_error& error) {
  context_.recorder.report(kind::kHostTrouble, std::nullopt, error.what());
}

void TestRunner::run_stage(TestStage& stage) {
  // A page fault or a bad instruction is a program's own bug. Its lines stay in the evidence.
  const KernelLog::Suppression suppression = suppress_other_jobs(context_.kernel_log, std::nullopt);
  if (!context_.recorder.run().resumes.empty() && !stage.obstacle) {
    if (stage.condition.on_any_gpu) {
      reopen_fixtures(stage, std::nullopt);
    } else {
      for (const Gpu& gpu : context_.gpus) reopen_fixtures(stage, gpu.index);
    }
  }
  std::optional<PowerSwitches> switches;
  if (stage.condition.switched && !stage.obstacle)
    switches.emplace(*stage.condition.switched, context_);
  std::list<TestLane> lanes;
  for (const Gpu& gpu : context_.gpus) lanes.emplace_back(gpu.index, stage, context_);
  while (!interruption()) {
    std::vector<LineStream*> streams;
    for (TestLane& lane : lanes) {
      lane.advance();
      const std::vector<LineStream*> own = lane.streams();
      streams.insert(streams.end(), own.begin(), own.end());
    }
    if (stage.queue.is_done()) return;
    watch_(streams,
           std::ranges::any_of(lanes, &TestLane::is_ending) ? kWaitForExit : kLongestWaitOfStage);
  }
  for (TestLane& lane : lanes) lane.advance();  // to record a hang that it has seen
}

void TestRunner::run_round(const std::function<void()>& between_stages) {
  // A stage has one mode, so that the modes never meet on a package.
  for (const std::optional<Xnack> xnack : modes_) {
    for (const Condition& condition : context_.options.conditions()) {
      if (interruption()) return;
      between_stages();
      TestStage stage = make_stage(xnack, condition);
      for (const auto& [test, gpu] : measured_on_) stage.queue.tie_to_gpu(test, gpu);
      context_.host_trouble = host_shortage(context_.gpus.size());
      if (context_.host_trouble) {
        context_.recorder.report(kind::kHostTrouble, std::nullopt, *context_.host_trouble);
        stage.obstacle = NotRun{Status::kBlocked, *context_.host_trouble};
      } else if (xnack) {
        stage.obstacle = confirm_mode(*xnack);
      }
      run_stage(stage);
      measured_on_.merge(stage.measured_on);
    }
  }
}

void judge_user_tests(const std::vector<UserTest>& tests, const std::vector<CheckSpec>& checks,
                      const Site& site, Recorder& recorder, bool complete) {
  if (tests.empty()) return;
  if (const auto unmet = limits_without_figures(site, recorder.run(), checks); unmet && complete)
    recorder.record(*unmet);
  if (complete && passes_without_a_test(tests, recorder.run())) {
    recorder.record(
        Result{{"Tests"}, Status::kBlocked, "none of your tests ran: all were skipped"});
  }
  std::set<std::string> names;
  for (const UserTest& test : tests) names.insert(test.name);
  std::map<int, std::vector<std::string>> by_gpu;
  for (const TestRow& row : test_table_of(recorder.run()).rows) {
    if (row.only_on_gpu && names.contains(row.name)) by_gpu[*row.only_on_gpu].push_back(row.name);
  }
  for (const auto& [gpu, failing] : by_gpu) {
    recorder.report(
        kind::kTestFailsOnOneGpu, recorder.run().node.find(gpu)->pci,
        fmt::format("{} failed on GPU {} alone, too often for chance, and passed on its like",
                    join_at_most(failing, 4), gpu));
  }
}

}  // namespace gpuqual
