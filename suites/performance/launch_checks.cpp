// What a launch costs. A figure that the host has a part in depends on what else the host does, so
// it is compared with no other. What is judged is that every launch ran, the GPU's own pace, and a
// round trip far beyond any healthy one.
#include "core/judge/link_limits.hpp"
#include "fixtures/workloads/timed_kernel.hpp"
#include "gpuqual/buffer.hpp"
#include "kernels/links.hpp"

namespace gpuqual {
namespace {

class LaunchCounter {
 public:
  LaunchCounter() { on_gpu_.zero(); }

  void launch() {
    HIP_CHECK(kernels::count_launch(on_gpu_.data()));
    ++on_host_;
  }

  // On the host's clock: `launches` in a row, and the wait for the last.
  Timing time_bursts(int bursts, int launches) {
    std::vector<double> seconds;
    for (int burst = 0; burst < bursts; ++burst) {
      const auto began = Clock::now();
      for (int i = 0; i < launches; ++i) launch();
      HIP_CHECK(hipStreamSynchronize(nullptr));
      seconds.push_back(since(began).count() / launches);
    }
    return median_and_spread(seconds);
  }

  // On the GPU's clock: a launch and the wait for it, in batches. None if no batch had sound
  // timestamps.
  std::optional<Timing> time_round_trips(int batches) {
    constexpr int kTripsInBatch = 20;
    std::vector<double> seconds;
    for (int batch = 0; batch < batches; ++batch) {
      const auto took = seconds_on_gpu([&] {
        for (int trip = 0; trip < kTripsInBatch; ++trip) {
          launch();
          HIP_CHECK(hipStreamSynchronize(nullptr));
        }
      });
      if (took) seconds.push_back(*took / kTripsInBatch);
    }
    return seconds.empty() ? std::nullopt : std::optional(median_and_spread(seconds));
  }

  // The speed of launches that did not run means nothing, so this ends the check then.
  void expect_all_ran(Check& check) const {
    const uint32_t counted = on_gpu_.download().front();

    if (!check.expect(counted == on_host_,
                      fmt::format("the GPU counted {} of {} launches", counted, on_host_),
                      kind::kWrongResult)) {
      throw Check::Stop();
    }
  }

 private:
  Buffer<uint32_t> on_gpu_{1};
  uint32_t on_host_ = 0;
};

}  // namespace

GPUQUAL_CHECK(Launch, Latency, .purpose = "The round trip of launching a kernel and waiting for it",
              .level = Level::kStandard, .finding = kind::kSlowLaunch, .measures = {"round trip"},
              .units = {{"round trip", "us"}}) {
  LaunchCounter counter;
  const std::optional<Timing> trip = counter.time_round_trips(check.by_budget(100, 5));
  counter.expect_all_ran(check);
  if (!trip) return check.not_measured("round trip", "its timestamps were impossible");
  check.measure(timed_measurement("round trip", 1e6 * trip->seconds, "us", *trip,
                                  {Better::kLower, Steadiness::kShownOnly}),
                round_trip_limit());
}

GPUQUAL_CHECK(Launch, Rate, .purpose = "How fast the host queues kernels, and the GPU starts them",
              .level = Level::kStandard, .finding = kind::kSlowLaunch,
              .measures = {"launch rate", "dispatch rate"}, .units = {{"*", "launches/ms"}},
              .seconds = 0.2) {
  LaunchCounter counter;
  const Timing host = counter.time_bursts(check.by_budget(15, 3), check.by_budget(1000, 32));
  check.step("launches queued behind a gate");
  // Few enough to fit in the queue while the gate is shut.
  const auto plan = check.by_budget<TimingPlan>({20ms, 15, 200}, {0s, 1, 32});
  Timing gpu = time_launches(plan, [&] { counter.launch(); });
  gpu.clock_mhz = check.engine_clock_mhz();
  counter.expect_all_ran(check);
  check.measure(timed_measurement("launch rate", 1e-3 / host.seconds, "launches/ms", host,
                                  {Better::kHigher, Steadiness::kShownOnly}),
                std::nullopt);
  measure_rate(check, "dispatch rate", 1e-3, "launches/ms", gpu, dispatch_limit(),
               {.steadiness = Steadiness::kByPlace});
}

}  // namespace gpuqual
