#include "runner/supervisor/supervisor.hpp"

#include <fmt/format.h>

#include <list>
#include <utility>

#include "core/base/json.hpp"
#include "core/base/text.hpp"
#include "core/judge/ranking.hpp"
#include "core/node/host_trouble.hpp"
#include "runner/supervisor/interrupt.hpp"
#include "runner/supervisor/lane.hpp"
#include "runner/supervisor/leak_watch.hpp"
#include "runner/supervisor/memory_watch.hpp"
#include "runner/supervisor/power_restore.hpp"
#include "runner/supervisor/resume.hpp"
#include "runner/user_tests/power_switches.hpp"
#include "runner/user_tests/test_runner.hpp"

namespace gpuqual {
namespace {

constexpr Seconds kTick = 20ms;

constexpr int kMonitorRestarts = 3;

void watch_node(RunContext& context, std::vector<LineStream*> streams = {},
                Seconds patience = kTick) {
  streams.push_back(&context.monitor.channel());
  LineStream::wait_for_any(streams, patience);
  context.monitor.receive();
  if (const auto& exit = context.monitor.stopped()) return interrupt_with("gpuqual-monitor", *exit);
  // First, since the driver's own words say more of a dead GPU than its state does.
  context.kernel_log.advance();
  for (auto& [gpu, sensors] : context.sensors) sensors.advance();
  for (auto& [device, ras] : context.ras) ras.advance();
  if (context.switches != nullptr) context.switches->advance();
}

// The watches read before the first check and after the last, so that no error goes unseen.
void take_readings(RunContext& context) {
  for (auto& [gpu, sensors] : context.sensors) sensors.refresh();
  for (auto& [device, ras] : context.ras) ras.refresh();
  const auto all_up_to_date = [](const auto& watches) {
    return std::ranges::all_of(watches,
                               [](const auto& entry) { return entry.second.is_up_to_date(); });
  };
  while (!interruption() && !(all_up_to_date(context.sensors) && all_up_to_date(context.ras))) {
    watch_node(context);
  }
}

bool is_passive_phase(const Phase& phase) { return phase.front().checks.front().is_passive(); }

void await_leaving_processes(const std::vector<Gpu>& gpus, RunContext& context) {
  for (const auto began = Clock::now();
       !interruption() && context.busy.someone_may_be_leaving(gpus, since(began));) {
    watch_node(context);
  }
}

// Between phases this run has no process on any GPU, so it need not tell its own from others'.
void find_busy_gpus(const Phase& phase, RunContext& context) {
  std::vector<Gpu> gpus;
  for (const Job& job : phase) {
    for (const Gpu& gpu : gpus_affected_by(job, context)) {
      if (!context.lost.contains(gpu.index)) gpus.push_back(gpu);
    }
  }
  await_leaving_processes(gpus, context);
  for (const Gpu& gpu : gpus) context.busy.look_at(gpu);
  // The bugs of jobs on the others are logged with no address, or under a device that both share.
  for (const Gpu& gpu : context.node.gpus) {
    if (std::ranges::count(context.gpus, gpu.index, &Gpu::index) == 0) context.busy.look_at(gpu);
  }
}

void release_if_all_arrived(std::list<Lane>& lanes) {
  const auto has_arrived = [](Lane& lane) {
    return lane.worker() && lane.worker()->at_rendezvous();
  };
  if (!std::ranges::all_of(lanes, has_arrived)) return;
  for (Lane& lane : lanes) lane.worker()->release();
}

void run_phase(const Phase& phase, RunContext& context) {
  if (!is_passive_phase(phase)) {
    find_busy_gpus(phase, context);
    context.host_trouble = host_shortage(phase.size());
  }
  std::optional<PowerSwitches> switches;
  if (const auto& condition = phase.front().condition; condition && condition->switched)
    switches.emplace(*condition->switched, context);
  std::list<Lane> lanes;
  for (const Job& job : phase) lanes.emplace_back(job, context);
  while (!interruption()) {
    std::vector<LineStream*> streams;
    for (Lane& lane : lanes) {
      lane.advance();
      const std::vector<LineStream*> own = lane.streams();
      streams.insert(streams.end(), own.begin(), own.end());
    }
    lanes.remove_if([](const Lane& lane) { return lane.is_done(); });
    if (lanes.empty()) return;
    release_if_all_arrived(lanes);
    watch_node(context, streams);
  }
  for (Lane& lane : lanes) lane.advance();  // to record a hang that it has seen
}

void report_monitor_restart(const std::string& how, RunContext& context) {
  const auto checks = texts_of(context.recorder.run().in_flight, [&](const Run::InFlight& running) {
    return fmt::format("{} ({})", running.result.check, place_of(running.result));
  });
  context.recorder.report(
      kind::kMonitorRestarted, std::nullopt,
      fmt::format(
          "gpuqual-monitor {}; it was started again {:.1f} s into the run. In between, "
          "clocks, power and temperatures went unwatched, during {}. No error count is lost",
          how, context.recorder.now(), checks.empty() ? "no check" : join_at_most(checks, 8)));
}

// The source of readings can change, since sysfs serves until a slow library has started.
void ask_for_versions(RunContext& context) {
  const auto record_if_new = [&context](const Answer<TextMap>& answer) {
    const TextMap& known = context.recorder.run().versions;
    if (answer.value && !std::ranges::includes(known, *answer.value))
      context.recorder.record(VersionsSeen{*answer.value});
  };
  context.monitor.post(context.gpus.front().index, request::ReadVersions(), record_if_new);
}

void start_watching(RunContext& context) {
  context.monitor.keep_alive(context.node, kMonitorRestarts, [&context](const std::string& how) {
    report_monitor_restart(how, context);
  });
  for (const Gpu& gpu : context.gpus) {
    context.sensors.try_emplace(gpu.index, gpu, context.monitor, context.recorder);
    context.ras.try_emplace(gpu.device_pci(), gpu, context.monitor, context.recorder);
    // A device's first partition has its sensors, whether or not it is under test.
    const Gpu& first = *std::ranges::find(context.node.gpus, gpu.device_pci(), &Gpu::device_pci);
    context.sensors.try_emplace(first.index, first, context.monitor, context.recorder);
  }
  ask_for_versions(context);
}

CountsByDevice latest_counts(const RunContext& context) {
  CountsByDevice counts;
  for (const auto& [device, ras] : context.ras) counts[device] = ras.latest();
  return counts;
}

void recollect(MemoryWatch& memory, RunContext& context) {
  const std::optional<std::string>& expected = context.options.expect;
  const bool is_as_expected =
      expected && !NodeName::parse(*expected, context.site.profiles()).mismatch(context.node.gpus);
  Recollection& past =
      context.recollection.emplace(memory.begin(latest_counts(context), is_as_expected));
  if (!interruption()) move_bookmark(latest_counts(context), context);
  if (expected) past.gpus_are_accepted = true;  // a mismatch has a finding of its own
  for (const auto& [device, counts] : past.accepted_counts) context.ras.at(device).accept(counts);
}

void report_unwatched_time(RunContext& context) {
  std::string what_happened;
  if (context.monitor.was_suspended()) {
    what_happened = kSuspended;
    context.recorder.report(kind::kHostTrouble, std::nullopt, what_happened);
  } else if (context.monitor.channel().ended() && !context.monitor.stopped()) {
    what_happened = "gpuqual-monitor kept ending";
  } else {
    return;
  }
  context.recorder.record(Result{{"Monitor"},
                                 Status::kBlocked,
                                 what_happened + ", and left sensors and RAS counters unwatched"});
}

// Those whose memory can be asked for: a stuck driver would hold up the report.
std::vector<Gpu> gpus_to_audit(const RunContext& context) {
  std::vector<Gpu> gpus;
  if (context.is_passive || interruption()) return gpus;
  for (const auto& [device, ras] : context.ras) {
    if (ras.gpu().is_amd() && ras.answers()) gpus.push_back(ras.gpu());
  }
  return gpus;
}

const FindingKind& kind_for_lagging(const std::string& check, const std::vector<Phase>& plan) {
  for (const Phase& phase : plan) {
    for (const CheckSpec& spec : phase.front().checks) {
      if (spec.name == check) return spec.speed_finding_or(kind::kBehindSiblings);
    }
  }
  return kind::kBehindSiblings;  // of a user's test
}

void rank_round(const std::vector<Phase>& plan, RunContext& context) {
  const Run& run = context.recorder.run();
  for (const Laggard& laggard : find_laggards(run.results, context.gpus, context.site)) {
    const bool of_siblings = laggard.behind == Behind::kSiblings;
    // A lag shows again only in a run that also has the GPUs or the mode that it was held against.
    Case with_rivals = laggard.which;
    if (of_siblings) {
      with_rivals.gpu.reset();
    } else {
      with_rivals.xnack.reset();
    }
    context.recorder.record(Overturned{laggard.which, status_for(laggard.severity()),
                                       laggard.message, context.repeat_command(with_rivals),
                                       laggard.measurement});
    const FindingKind& kind =
        of_siblings ? kind_for_lagging(laggard.which.check, plan) : kind::kXnackSlowdown;
    const auto& gpu = laggard.which.gpu;
    const auto pci = gpu ? std::optional(run.node.find(*gpu)->pci) : std::nullopt;
    context.recorder.record(
        finding_from(laggard.which, kind, pci, laggard.message, laggard.severity()));
  }
}

bool wants_another_round(const RunContext& context) {
  const Seconds duration = context.options.effective_duration();
  const bool has_more =
      context.recorder.now() < duration.count() ||
      std::cmp_less(context.round_seed - context.options.checks.seed, context.options.repeat);
  return !interruption() && has_more && context.lost.size() < context.gpus.size() &&
         !context.host_trouble;
}

// A soak waits for a free GPU, or it would fill its journal with rounds that are all blocked.
void await_free_gpu(RunContext& context) {
  const auto is_free = [&](const Gpu& gpu) {
    return !context.lost.contains(gpu.index) && context.busy.is_free(gpu);
  };
  while (!context.is_passive && wants_another_round(context) &&
         context.recorder.now() < context.options.effective_duration().count() &&
         std::ranges::none_of(context.gpus, is_free)) {
    for (const auto began = Clock::now(); since(began) < 500ms;) watch_node(context);
  }
}

// The rounds of --repeat have the passive checks once. Those of a soak have them each time.
std::vector<Phase> phases_of_round(std::vector<Phase> plan, const RunContext& context) {
  const bool is_repeat = context.round_seed != context.options.checks.seed &&
                         context.options.effective_duration() == 0s;
  if (is_repeat && !context.is_passive) std::erase_if(plan, is_passive_phase);
  return plan;
}

// A large suite has more cases than one line of the journal may hold.
void record_plan(std::vector<Case> cases, const TestRunner& tests, RunContext& context) {
  constexpr size_t kMostCases = 20'000;
  for (Case& which : tests.cases()) {
    if (cases.size() >= kMostCases)
      context.recorder.record(Planned{context.round_seed, std::exchange(cases, {})});
    cases.push_back(std::move(which));
  }
  context.recorder.record(Planned{context.round_seed, std::move(cases)});
}

}  // namespace

void supervise(const std::vector<Phase>& plan, RunContext& context) {
  start_watching(context);
  context.is_passive = context.tests.empty() && std::ranges::all_of(plan, is_passive_phase);
  TestRunner tests(context, [&context](std::vector<LineStream*> streams, Seconds patience) {
    watch_node(context, std::move(streams), patience);
  });
  // A run that puts no work on the GPUs is not to blame for the bugs of jobs that run beside it.
  const KernelLog::Suppression suppression =
      context.is_passive ? suppress_other_jobs(context.kernel_log, std::nullopt) : nullptr;
  LeakWatch leaks(context.monitor, context.recorder);
  MemoryWatch memory(context.node, plan, context.covers_quick, context.recorder);
  const Run& run = context.recorder.run();
  bool is_round_begun = run.rounds > 0;  // as in a run that is resumed
  context.round_seed = is_round_begun ? run.round_seed() : context.options.checks.seed;
  do {
    std::vector<Phase> phases = phases_of_round(plan, context);
    if (std::exchange(is_round_begun, false)) {
      phases = rest_of_round(std::move(phases), run);
    } else {
      context.recorder.forget_results();
      record_plan(cases_of(phases), tests, context);
    }
    take_readings(context);
    if (!context.recollection) recollect(memory, context);
    leaks.read_before(gpus_to_audit(context));
    for (const Phase& phase : phases) {
      if (interruption()) break;
      run_phase(phase, context);
      restore_after(phase, context);
    }
    tests.run_round([&context] { find_busy_gpus({Job()}, context); });
    rank_round(plan, context);
    ++context.round_seed;
    await_free_gpu(context);
  } while (wants_another_round(context));
  ask_for_versions(context);
  take_readings(context);
  await_leaving_processes(gpus_to_audit(context), context);
  leaks.judge_after(gpus_to_audit(context));
  context.monitor.keep_alive({}, 0, nullptr);
  report_unwatched_time(context);
  context.kernel_log.advance();
  memory.end(latest_counts(context));
}

}  // namespace gpuqual
