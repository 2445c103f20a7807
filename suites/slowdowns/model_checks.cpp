// Two more reasons why a small model can crawl on a GPU that runs large ones well.
#include <algorithm>

#include "core/base/statistics.hpp"
#include "fixtures/hip/stream.hpp"
#include "fixtures/workloads/atomic_support.hpp"
#include "fixtures/workloads/timed_kernel.hpp"
#include "fixtures/workloads/words.hpp"
#include "kernels/stir.hpp"
#include "kernels/vram_patterns.hpp"
#include "suites/slowdowns/kernel_trains.hpp"

namespace gpuqual {
namespace {

// Each kernel stirs what the one before it left.
class KernelTrain {
 public:
  KernelTrain(int length, uint64_t seed) : length_(length), start_(random_words(256, seed)) {}

  void restart() {
    words_.upload(start_);
    launches_ = 0;
  }

  hipError_t enqueue() {
    uint32_t* const words = words_.data();
    for (int i = 0; i < length_; ++i) {
      HIP_CHECK(kernels::stir({words, words, words, words_.size(), launches_++}, nullptr));
    }
    return hipSuccess;
  }

  Comparison compare() const {
    WordList expected = start_;
    for (uint32_t key = 0; key < launches_; ++key) {
      for (uint32_t& word : expected) word = kernels::stirred(word, word, key);
    }
    return compare_exact(words_.download(), [&](size_t i) { return expected[i]; });
  }

 private:
  int length_;
  WordList start_;
  Buffer<uint32_t> words_{start_.size()};
  uint32_t launches_ = 0;
};

// Records and returns billions of additions a second.
double float_atomic_rate(Check& check, const std::string& name, const kernels::Atomic& atomic) {
  const kernels::AtomicRound round{atomic, check.next_seed()};
  Buffer<uint64_t> cells(kernels::kCellsPerGroup * check.by_budget(512, 2));
  const auto sum = [&](size_t cell) {
    uint64_t value = 0;
    for (unsigned contender = 0; contender < kernels::kContenders; ++contender) {
      value = round.apply(value, round.operand(cell, contender));
    }
    return value;
  };
  const auto enqueue = [&] {
    const kernels::RegularPattern zeros;
    HIP_CHECK(fill_pattern(cells.data(), cells.size(), zeros));
    return kernels::contend(round, cells.data(), cells.size(), nullptr);
  };
  const Timing timing = time_verified(
      check,
      {[&] { cells.poison(); }, enqueue, [&] { return compare_exact(cells.download(), sum); }});
  const double additions = 1e-9 * kernels::kContenders * static_cast<double>(cells.size());
  check.measure(name, additions / timing.seconds, "G/s");
  return additions / timing.seconds;
}

}  // namespace

TrainFigures TrainFigures::of(std::vector<double> steps, double unhindered) {
  std::sort(steps.begin(), steps.end());
  const double step = median(steps);
  return {step, std::min(unhindered / step, 1.0), steps[steps.size() * 9 / 10] / step};
}

TrainFigures run_trains(Check& check) {
  KernelTrain train(check.by_budget(50, 10), check.next_seed());
  const Timing unhindered = time_verified(
      check,
      {[&] { train.restart(); }, [&] { return train.enqueue(); }, [&] { return train.compare(); }});
  const HipEvent start = make_event();
  const HipEvent stop = make_event();
  std::vector<double> steps(check.by_budget(400, 20));

  check.verify(
      "trains of small kernels",
      [&] {
        train.restart();
        for (double& seconds : steps) {
          HIP_CHECK(hipEventRecord(start.get(), nullptr));
          HIP_CHECK(train.enqueue());
          HIP_CHECK(hipEventRecord(stop.get(), nullptr));
          HIP_CHECK(hipEventSynchronize(stop.get()));
          float milliseconds = 0;
          HIP_CHECK(hipEventElapsedTime(&milliseconds, start.get(), stop.get()));
          seconds = 1e-3 * milliseconds;
        }
        return train.compare();
      },
      kind::kWrongResult);
  return TrainFigures::of(steps, unhindered.seconds);
}

GPUQUAL_CHECK(SmallModels, KernelTrains,
              .purpose = "The host keeps the GPU busy, evenly, over trains of small kernels",
              .level = Level::kStandard, .finding = kind::kStarvedGpu,
              .measures = {"step", "busy share", "jitter"},
              .units = {{"step", "us"}, {"busy share", "%"}, {"jitter", "x"}}, .seconds = 0.5) {
  const TrainFigures trains = run_trains(check);
  check.measure("step", 1e6 * trains.step_seconds, "us");
  check.measure("busy share", 100 * trains.busy_share, "%");
  check.measure("jitter", trains.jitter, "x");
  check.warn_unless(
      !trains.is_starved(),
      fmt::format("the GPU is busy for {:.3g}% of a step, and one step in ten takes {:.3g} "
                  "times as long",
                  100 * trains.busy_share, trains.jitter));
}

GPUQUAL_CHECK(SmallModels, FloatAtomics,
              .purpose = "The rate of contended float additions, by loop and by instruction",
              .level = Level::kStandard, .finding = kind::kSlowAtomics,
              .measures = {"loop", "instruction"}, .units = {{"*", "G/s"}}, .seconds = 0.3) {
  const double loop = float_atomic_rate(check, "loop", {kernels::AtomicOp::kFloatAddByLoop, 32});
  const kernels::Atomic add{kernels::AtomicOp::kFloatAddInHardware, 32};
  if (const auto reason = why_not_expected(atomic_hardware(check.gpu()), Memory::kDevice, add)) {
    return check.note("instruction", *reason);
  }
  const double instruction = float_atomic_rate(check, "instruction", add);
  check.warn_unless(instruction >= loop / 2,
                    fmt::format("the instruction makes {:.3g} G additions a second, and a "
                                "compare-and-swap loop {:.3g} G",
                                instruction, loop));
}

}  // namespace gpuqual
