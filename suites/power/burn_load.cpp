#include "suites/power/burn_load.hpp"

#include <algorithm>
#include <bit>

#include "fixtures/workloads/screen_tally.hpp"
#include "fixtures/workloads/vram.hpp"

namespace gpuqual {
namespace {

constexpr Seconds kBatchTime = 250ms;
constexpr int kMostUntimedBatches = 2;

// Far more than any cache holds, and a launch of some milliseconds.
size_t burn_words(Check& check) {
  const size_t bytes = check.by_budget(std::min(4 * kGiB, free_device_bytes() / 2), kMiB);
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

}  // namespace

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

}  // namespace gpuqual
