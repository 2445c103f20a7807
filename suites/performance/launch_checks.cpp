// What a launch costs. A figure on the host's clock depends on what else the host does, so it is
// recorded and not judged. What is judged is that every launch ran, and the GPU's own pace.
#include "core/judge/link_limits.hpp"
#include "fixtures/hip/buffer.hpp"
#include "fixtures/workloads/timed_kernel.hpp"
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

void record_host_figure(Check& check, const std::string& name, double value,
                        const std::string& unit, const Timing& timing, Better better) {
  const Ranking shown_only{better, Steadiness::kShownOnly};
  check.measure(timed_measurement(name, value, unit, timing, shown_only), std::nullopt);
}

}  // namespace

GPUQUAL_CHECK(Launch, Latency, .purpose = "The round trip of launching a kernel and waiting for it",
              .level = Level::kStandard, .finding = kind::kSlowLaunch, .measures = {"round trip"}) {
  LaunchCounter counter;
  const Timing trip = counter.time_bursts(check.by_budget(2000, 100), 1);
  counter.expect_all_ran(check);
  record_host_figure(check, "round trip", 1e6 * trip.seconds, "us", trip, Better::kLower);
}

GPUQUAL_CHECK(Launch, Rate, .purpose = "How fast the host queues kernels, and the GPU starts them",
              .level = Level::kStandard, .finding = kind::kSlowLaunch,
              .measures = {"launch rate", "dispatch rate"}, .seconds = 0.2) {
  LaunchCounter counter;
  const Timing host = counter.time_bursts(check.by_budget(15, 3), check.by_budget(1000, 32));
  check.step("launches queued behind a gate");
  // Few enough to fit in the queue while the gate is shut.
  const auto plan = check.by_budget<TimingPlan>({20ms, 15, 200}, {0s, 1, 32});
  Timing gpu = time_launches(plan, [&] { counter.launch(); });
  gpu.clock_mhz = check.engine_clock_mhz();
  counter.expect_all_ran(check);
  record_host_figure(check, "launch rate", 1e-3 / host.seconds, "launches/ms", host,
                     Better::kHigher);
  measure_rate(check, "dispatch rate", 1e-3, "launches/ms", gpu, dispatch_limit(),
               {.steadiness = Steadiness::kByPlace});
}

}  // namespace gpuqual
