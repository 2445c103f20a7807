#include "suites/slowdowns/kernel_trains.hpp"

#include <algorithm>

#include "core/base/statistics.hpp"
#include "fixtures/hip/stream.hpp"
#include "fixtures/workloads/timed_kernel.hpp"
#include "fixtures/workloads/words.hpp"
#include "kernels/stir.hpp"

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

}  // namespace gpuqual
