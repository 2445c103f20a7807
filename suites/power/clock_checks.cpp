// The engine clock follows the load, and results stay right while it does.
#include "core/base/json.hpp"
#include "core/node/power/settings.hpp"
#include "suites/power/clock_watch.hpp"

namespace gpuqual {

GPUQUAL_CHECK(Clocks, UnderLoad, .purpose = "The engine clock is high while the GPU is busy",
              .finding = kind::kStuckClock, .measures = {"clock under load"}, .seconds = 0.3) {
  require_clock_sensor(check);
  SteadyLoad load(check);
  judge_clock_under_load(check, load);
}

// Some GPUs keep their clock up for as long as a process has them open. So it is enough if the
// clock has fallen before this one starts, after the load of the checks before it.
GPUQUAL_CHECK(Clocks, RiseAndReturn, .purpose = "The clock rises under load and falls after it",
              .level = Level::kStandard, .finding = kind::kStuckClock, .scope = Scope::kTogether,
              .runtime = Runtime::kLater,
              .measures = {"clock under load", "rise time", "fall time"}, .seconds = 3) {
  require_clock_sensor(check);
  const bool fell_before = await_rest(check, 4s).has_value();
  check.rendezvous();
  check.start_runtime();
  SteadyLoad load(check);
  const bool at_rest = await_rest(check, 1s).has_value();
  const auto rise = judge_clock_under_load(check, load);
  if (!rise) return;
  if (at_rest) check.measure("rise time", *rise / 1ms, "ms");

  if (const auto fall = await_rest(check, 2s)) return check.measure("fall time", *fall / 1ms, "ms");
  if (fell_before)
    return check.note("fall time", "the clock falls only once the process has ended");
  const PowerControls controls = check.monitor().call(check.gpu().index, request::ReadControls());
  if (controls.settings.level != kAutoLevel) {
    check.skip("the clock never falls, and may have been pinned: " + describe(controls.settings));
  }
  check.warn("the engine clock stays high with no load from gpuqual; is another job running?");
}

GPUQUAL_CHECK(Clocks, Pulses,
              .purpose = "Results stay right while all GPUs pulse their load in step",
              .level = Level::kStandard, .scope = Scope::kTogether, .seconds = 3) {
  SteadyLoad load(check);
  check.verify("the load", [&] { return load.run_while([] { return false; }); });
  for (const int hertz : {2, 10, 50}) {
    const std::string what = fmt::format("load pulses at {} Hz", hertz);
    check.rendezvous();
    check.step(what);
    check.expect(what, pulse(load, hertz, check.by_budget<Seconds>(1s, 300ms)));
  }
}

}  // namespace gpuqual
