// What goes wrong only among many: more queues than slots, and sensors of the wrong GPU.
#include <array>

#include "core/node/gpu_users.hpp"
#include "fixtures/hip/stream.hpp"
#include "kernels/stir.hpp"
#include "suites/power/clock_watch.hpp"

namespace gpuqual {

GPUQUAL_CHECK(Streams, MoreThanSlots,
              .purpose = "Work is right and ends with more queues than the hardware has slots",
              .level = Level::kStandard, .finding = "wrong-result", .scope = Scope::kTogether,
              .environment = {{"GPU_MAX_HW_QUEUES", "32"}}, .provokes = {"oversubscribed"},
              .seconds = 1) {
  std::array<HipStream, 32> streams;
  for (HipStream& stream : streams) stream = make_stream();
  const size_t count = check.by_budget(65'536, 256);
  const uint32_t steps = check.by_budget(64, 2);
  const auto key = static_cast<uint32_t>(check.next_seed());
  Buffer<uint32_t> words(streams.size() * count);
  check.verify("a chain of kernels on each of 32 queues", [&] {
    words.poison();
    HIP_CHECK(hipDeviceSynchronize());
    std::vector<uint32_t> expected(streams.size(), ~0U);
    for (uint32_t launch = 0; launch < steps * streams.size(); ++launch) {
      const size_t turn = launch % streams.size();
      uint32_t* part = words.data() + turn * count;
      HIP_CHECK(kernels::stir({part, part, part, count, key + launch}, streams[turn].get()));
      expected[turn] = kernels::stirred(expected[turn], expected[turn], key + launch);
    }
    return compare_exact(words.download(), [&](size_t i) { return expected[i / count]; });
  });
  check.note("on the GPU", describe(read_gpu_users(check.gpu())));
}

GPUQUAL_CHECK(Telemetry, FollowsLoad, .purpose = "A GPU that alone is loaded shows as busy",
              .level = Level::kStandard, .finding = "wrong-identity", .scope = Scope::kTogether,
              .once = true, .seconds = 2) {
  const Gpu& gpu = check.gpu();
  if (!gpu.compute_partition.empty() && gpu.compute_partition != "SPX") {
    check.skip("the sensors are the whole device's, not the partition's");
  }
  const auto busy = [](const Sample& sample) { return sample.sensor("busy_percent"); };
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
    }));
  }
}

}  // namespace gpuqual
