// Memory, vector units and matrix cores at full load, on all GPUs together. The burn fails if:
// - a result is wrong, timestamps stay impossible, or the GPU reaches its critical temperature;
// - its rate falls in some window (burn_record.cpp);
// - its clock is under 60% of the highest with no cause (busy_clock.cpp);
// - its worst rate is 10% behind that of the best like GPUs, as for any steady measurement.
// Like any check, it also fails on an exception, a hang, a crash, a site's limit or an error that
// the driver logs or counts, and with --strict on a warning.
#include <algorithm>
#include <bit>

#include "core/judge/heat.hpp"
#include "core/node/host_memory.hpp"
#include "fixtures/check/check.hpp"
#include "fixtures/workloads/screen_tally.hpp"
#include "fixtures/workloads/vram.hpp"
#include "gpuqual/buffer.hpp"
#include "kernels/burn.hpp"
#include "suites/power/burn_record.hpp"
#include "suites/power/clock_watch.hpp"

namespace gpuqual {
namespace {

class BurnLoad {
 public:
  struct Batch {
    double gigabytes = 0;
    double busy_seconds = 0;           // both are 0 if its timestamps are impossible
    std::optional<std::string> error;  // what was wrong, and where
  };

  explicit BurnLoad(Check& check);

  // Keeps the GPU busy for about a quarter of a second, and calls `meanwhile` once that has begun.
  Batch run_batch(const std::function<void()>& meanwhile);

 private:
  std::optional<std::string> error_in(const kernels::BurnCounts& counts) const;

  const Gpu& gpu_;
  Buffer<uint64_t> words_;
  kernels::Pattern pattern_;
  Buffer<kernels::BurnTables> tables_;
  Buffer<kernels::BurnCounts> counts_{1};
  int launches_ = 1;
  int untimed_batches_ = 0;  // in a row
};

constexpr Seconds kBatchTime = 250ms;
constexpr int kMostUntimedBatches = 2;

// Far more than any cache holds, and a launch of some milliseconds.
size_t burn_words(Check& check) {
  size_t most = std::min(4 * kGiB, free_device_bytes() / 2);
  if (check.gpu().shares_host_memory())
    most = std::min<size_t>(most, share_of_host_bytes(check.gpu(), check.node().gpus));
  const size_t bytes = check.by_budget(most, kMiB);
  return std::max<size_t>(bytes / sizeof(uint64_t) / kernels::kBurnWordsPerBlock, 1) *
         kernels::kBurnWordsPerBlock;
}

std::optional<std::string> wrong_arithmetic(const char* units, const kernels::WordCheck& found,
                                            size_t threads, const Gpu& gpu) {
  if (found.compared != threads) {
    return fmt::format("{} threads reported on the {}, not {}", found.compared, units, threads);
  }
  if (found.wrong == 0) return std::nullopt;
  const auto& [place, expected, actual] = found.examples[0];
  return fmt::format(
      "the {} were wrong in {} of {} threads, first on {}: expected {:.9g}, got {:.9g}", units,
      found.wrong, threads, describe_cu(gpu, place / ScreenTally::kSimdsPerCu),
      std::bit_cast<float>(static_cast<uint32_t>(expected)),
      std::bit_cast<float>(static_cast<uint32_t>(actual)));
}

BurnLoad::BurnLoad(Check& check)
    : gpu_(check.gpu()),
      words_(burn_words(check)),
      pattern_{check.next_seed()},
      tables_(std::vector{kernels::make_burn_tables(
          {check.architecture().burn_vector_rounds, check.architecture().burn_matrix_rounds},
          check.next_seed())}) {
  HIP_CHECK(kernels::fill_pattern(words_.data(), words_.size(), pattern_));
}

BurnLoad::Batch BurnLoad::run_batch(const std::function<void()>& meanwhile) {
  counts_.zero();
  const auto began = Clock::now();
  const auto enqueue = [&] {
    for (int i = 0; i < launches_; ++i) {
      HIP_CHECK(
          kernels::burn(words_.data(), words_.size(), pattern_, tables_.data(), counts_.data()));
      pattern_ = pattern_.inverse();
    }
  };
  Seconds aside{};
  const auto busy_seconds = seconds_on_gpu(enqueue, [&] {
    meanwhile();
    aside = since(began);
  });
  const Seconds took = since(began);
  Batch batch{2e-9 * words_.bytes() * launches_, busy_seconds.value_or(0),
              error_in(counts_.download().front())};
  if (!busy_seconds) batch.gigabytes = 0;
  untimed_batches_ = busy_seconds ? 0 : untimed_batches_ + 1;
  if (untimed_batches_ > kMostUntimedBatches) {
    throw std::runtime_error("the GPU's timestamps run backwards, or faster than the host's clock");
  }
  // Slow sensors must not leave the GPU idle, so a batch outlasts them.
  const double growth = std::max(kBatchTime, 1.5 * aside) / took;
  launches_ = static_cast<int>(
      std::clamp(launches_ * growth + 0.5, 1.0, std::min(4.0 * launches_, 1000.0)));
  return batch;
}

std::optional<std::string> BurnLoad::error_in(const kernels::BurnCounts& counts) const {
  if (const Comparison memory = located(counts.memory, words_.size() * launches_);
      !memory.passed()) {
    return "memory: " + memory.describe();
  }
  const size_t threads = kernels::burn_threads(words_.size()) * launches_;
  const auto vector = wrong_arithmetic("vector units", counts.vector, threads, gpu_);
  return vector ? vector : wrong_arithmetic("matrix cores", counts.matrix, threads, gpu_);
}

const Gpu& sensed_gpu(const Check& check) {
  return check.gpu().partition > 0 ? metered_gpu(check) : check.gpu();
}

// The dies of an MI250 share one power meter, and partitions share all sensors but the clock.
Sample sample_with_package(Check& check) {
  const Gpu& metered = metered_gpu(check);
  if (check.gpu().partition > 0) {
    Sample of_device = check.monitor().sample(metered);
    of_device.sensors.erase(sensor::kEngineClock);
    return of_device;
  }
  Sample sample = check.monitor().sample(check.gpu());
  if (sample.sensor(sensor::kPower) || metered.index == check.gpu().index) return sample;
  if (const auto watts = check.monitor().sample(metered).sensor(sensor::kPower)) {
    sample.sensors[sensor::kPower] = *watts;
  }
  return sample;
}

bool may_go_on(Check& check, const FindingKind& kind, Seconds at,
               const std::optional<std::string>& why_not) {
  return check.expect(
      !why_not, fmt::format("stopped after {:.1f} s: {}", at.count(), why_not.value_or("")), kind);
}

// Fails the check, and ends early, at a wrong result or a critical temperature. The record
// is then empty.
BurnRecord burn(Check& check, BurnLoad& load, Seconds duration) {
  const Seconds lead_in = std::min<Seconds>(duration / 12, 2s);
  const Seconds window_time = std::min<Seconds>((duration - lead_in) / 6, 5s);
  const std::vector<Gpu>& all = check.node().gpus;
  BurnRecord record{.max_mhz = check.gpu().max_clock_mhz,
                    .settings = settings_with_package_cap(check),
                    .gpus_in_package = static_cast<int>(std::ranges::count_if(
                        all, [&](const Gpu& gpu) { return gpu.package == check.gpu().package; }))};
  BurnWindow window;
  const auto began = Clock::now();
  while (since(began) < duration || record.windows.empty()) {
    const bool warming = since(began) < lead_in;
    if (window.busy_seconds == 0) {
      window.begins = since(began).count();
      check.step(fmt::format("burn from {:.0f} s", window.begins), window_time);
    }
    Sample sample;
    const BurnLoad::Batch batch = load.run_batch([&] { sample = sample_with_package(check); });
    window.gigabytes += batch.gigabytes;
    window.busy_seconds += batch.busy_seconds;
    window.telemetry.add(sample);

    if (!may_go_on(check, kind::kHotCorruption, since(began), batch.error) ||
        !may_go_on(check, kind::kThermal, since(began), critical_heat(sample))) {
      return {};
    }
    const bool is_full =
        window.busy_seconds > 0 && since(began) - Seconds(window.begins) >= window_time;
    if (warming ? since(began) >= lead_in : is_full) {
      if (!warming) record.windows.push_back(window);
      window = {};
    }
  }
  return record;
}

void judge_burn(Check& check, const BurnRecord& record) {
  const auto measure = [&](const char* name, std::optional<double> value, const char* unit) {
    if (value) check.measure(name, *value, unit);
  };
  const double rate = record.slowest().rate();
  const Ranking ranking{.steadiness = check.gpu().is_partition() ? Steadiness::kByDevice
                                                                 : Steadiness::kSteady};
  check.measure({.name = "worst rate", .value = rate, .unit = "GB/s", .ranking = ranking},
                std::nullopt);
  measure("worst against best rate", 100 * rate / record.fastest().rate(), "%");
  measure("lowest clock", record.lowest(sensor::kEngineClock, &SensorRange::mean), "MHz");
  measure("lowest power", record.lowest(sensor::kPower, &SensorRange::mean), "W");
  measure("highest power", record.highest(sensor::kPower, &SensorRange::mean), "W");
  const auto hottest = record.highest(sensor::kTemperature, &SensorRange::max);
  measure("highest temperature", hottest, "C");
  measure("least thermal margin", record.lowest(sensor::kThermalMargin, &SensorRange::min), "C");
  check.note("throttled by", record.throttle_reasons());
  if (!hottest)
    check.not_judged("temperature", "the heat of the burn, since this GPU shows no temperature");

  for (const BurnFault& fault : record.faults())
    check.report(fault.severity, fault.message, fault.kind);
}

// A later partition has that of its device.
std::optional<double> chip_temperature(Check& check) {
  return check.monitor().sample(sensed_gpu(check)).sensor(sensor::kTemperature);
}

// Until the chip is near `celsius` again, or has stopped cooling.
void await_cooling(Check& check, double celsius) {
  constexpr double kNearEnough = 10;
  constexpr Seconds kTimeForADegree = 3s;
  constexpr Seconds kLongestWait = 60s;
  check.step("wait for the GPU to cool", kLongestWait);
  double coolest = HUGE_VAL;
  auto last_fall = Clock::now();
  const auto took = await_sample(check, sensed_gpu(check), kLongestWait, [&](const Sample& sample) {
    const double now = sample.sensor(sensor::kTemperature).value_or(celsius);
    if (now <= coolest - 1) std::tie(coolest, last_fall) = std::pair(now, Clock::now());
    return now <= celsius + kNearEnough || since(last_fall) >= kTimeForADegree;
  });
  check.measure("time to settle", took.value_or(kLongestWait).count(), "s");
}

}  // namespace

GPUQUAL_CHECK(Burn, Sustained,
              .purpose = "Results, rate, clock and temperature hold while all GPUs draw full power",
              .level = Level::kStandard, .finding = kind::kThermal, .scope = Scope::kTogether,
              .once = true,
              .measures = {"worst *", "lowest *", "highest *", "least thermal margin",
                           "time to settle"},
              .seconds = 70) {
  const Seconds duration(check.options().burn_seconds.value_or(check.by_budget(60, 8)));
  const auto cool = chip_temperature(check);
  BurnLoad load(check);
  check.rendezvous();
  const BurnRecord record = burn(check, load, duration);
  if (!record.windows.empty()) judge_burn(check, record);
  if (cool) await_cooling(check, *cool);
}

}  // namespace gpuqual
