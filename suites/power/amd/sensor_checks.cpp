// A GPU's sensors must be its own, and not a sibling's.
#include "suites/power/clock_watch.hpp"

namespace gpuqual {

GPUQUAL_CHECK(Telemetry, FollowsLoad, .purpose = "A GPU that alone is loaded shows as busy",
              .level = Level::kStandard, .finding = kind::kWrongIdentity, .scope = Scope::kTogether,
              .once = true, .seconds = 2) {
  const Gpu& gpu = check.gpu();
  if (gpu.is_partition()) {
    check.skip("the sensors are the whole device's, not the partition's");
  }
  const auto busy = [](const Sample& sample) { return sample.sensor(sensor::kBusy); };
  if (!busy(check.monitor().sample(gpu))) check.skip("the GPU does not show how busy it is");
  SteadyLoad load(check);
  for (const Gpu& turn : check.node().gpus) {
    check.rendezvous();
    if (turn.index != gpu.index) continue;
    check.step("load this GPU alone", 6s);
    if (!await_sample(check, 3s, [&](const Sample& now) { return busy(now).value_or(100) < 10; })) {
      check.skip("the GPU shows as busy even without load");
    }
    const auto is_busy = [&](const Sample& now) { return busy(now) >= 20.0; };
    check.expect("the load", load.run_during([&] {
      check.expect(await_sample(check, 3s, is_busy).has_value(),
                   "its sensors show it idle under load; they may be another GPU's");
    }),
                 kind::kWrongResult);
  }
}

}  // namespace gpuqual
