// The data, references and limits behind the rate and latency checks.
#include <gtest/gtest.h>

#include <bit>
#include <set>

#include "fixtures/workloads/timed_kernel.hpp"
#include "kernels/chase.hpp"
#include "kernels/fma.hpp"
#include "kernels/pattern.hpp"
#include "suites/compute_units/amd/matrix_rate.hpp"

namespace gpuqual {
namespace {

using kernels::NumberType;

// A word that lands at an address with one wrong bit must not look right there.
TEST(Pattern, ManyBitsFlipAtRandomAcrossEachAddressBit) {
  const kernels::Pattern pattern{kernels::random_bits(1, 0)};
  constexpr int kWords = 2000;
  for (int address_bit = 0; address_bit < 36; ++address_bit) {
    std::array<int, 64> flips{};
    for (uint64_t i = 0; i < kWords; ++i) {
      const uint64_t difference = pattern(i) ^ pattern(i ^ uint64_t{1} << address_bit);
      ASSERT_NE(difference, 0);
      for (int bit = 0; bit < 64; ++bit) flips[bit] += difference >> bit & 1;
    }
    // The lowest bits of the last product depend on few others.
    EXPECT_GT(std::count_if(flips.begin(), flips.end(),
                            [](int count) { return std::abs(count - kWords / 2) < kWords / 10; }),
              address_bit < 16 ? 56 : 24)
        << address_bit;
  }
}

TEST(LinkChain, VisitsEveryLineOnceWhateverTheSeed) {
  for (const uint64_t seed : {uint64_t{0}, ~uint64_t{0}, kernels::random_bits(1, 0)}) {
    const kernels::LinkChain chain{1 << 18, seed};
    std::set<uint32_t> visited;
    std::set<uint32_t> strides;
    uint32_t at = 0;
    for (uint32_t step = 0; step < chain.lines(); ++step, at = chain.after(at)) {
      visited.insert(at);
      strides.insert((chain.after(at) - at) & chain.mask());
    }
    EXPECT_EQ(at, 0);
    EXPECT_EQ(visited.size(), chain.lines());
    EXPECT_EQ(strides.size(), chain.lines() / 4);
  }
  EXPECT_EQ((kernels::LinkChain{uint64_t{4} << 30, 0}.mask()), 0xffffff80);
}

TEST(PackedChains, StillDependOnTheirStartAndLengthAfterAFullRun) {
  for (const kernels::Packed type : {kernels::Packed::kFp16, kernels::Packed::kInt8}) {
    std::set<uint32_t> results;
    for (unsigned variant = 0; variant < 16; ++variant) {
      for (const int rounds : {127, 128})
        results.insert(packed_reference(type, variant, rounds, 7));
    }
    EXPECT_EQ(results.size(), 32);
  }
}

TEST(RateLimits, FollowFromThePublishedPeaks) {
  const Gpu mi25{.gfx = "gfx900", .compute_units = 64, .max_clock_mhz = 1500};
  const Gpu mi100{.gfx = "gfx908", .compute_units = 120, .max_clock_mhz = 1502};
  const Gpu mi210{.sku = "mi210", .gfx = "gfx90a", .compute_units = 104, .max_clock_mhz = 1700};
  const Gpu mi300x{.gfx = "gfx942", .compute_units = 304, .max_clock_mhz = 2100};
  EXPECT_NEAR(*peak_vector_tflops(mi25, Precision::kFp16), 24.6, 0.1);
  EXPECT_FALSE(fma_limit(mi25, Precision::kInt8));
  EXPECT_NEAR(matrix_limit(mi100, "bf16")->fail_below, 92.3 / 2, 0.1);
  EXPECT_NEAR(matrix_limit(mi210, "fp64")->fail_below, 45.3 * 0.91 * 0.7, 0.1);
  EXPECT_FALSE(matrix_limit(mi210, "fp8"));
  EXPECT_FALSE(matrix_limit(mi25, "fp16"));

  // An MI300X that only just meets ROCm Validation Suite's GEMM targets must not fail.
  for (const auto& [type, target] :
       {std::pair{"fp64", 70}, {"fp16", 523}, {"bf16", 552}, {"fp8", 981}}) {
    EXPECT_LT(matrix_limit(mi300x, type)->fail_below, 0.95 * target);
    EXPECT_GT(matrix_limit(mi300x, type)->fail_below, 0.75 * target);
  }
}

TEST(MatrixRateProblem, RejectsOneWrongBitAndWorkThatAllWavesSkipped) {
  constexpr int kRounds = 256;
  const auto cores = kernels::MatrixCores::kCdna3;
  const MatrixRateProblem problem(cores, NumberType::kFp8, kRounds, 7);
  const auto one_round = matrix_rate_reference(cores, NumberType::kFp8, problem.operands());
  const auto three_waves = [&](int rounds) {
    std::vector<float> sums(3 * one_round.size());
    for (size_t i = 0; i < sums.size(); ++i)
      sums[i] = rounds * one_round[i % one_round.size()].value;
    return sums;
  };
  std::vector<float> sums = three_waves(kRounds);
  EXPECT_TRUE(problem.compare(sums).passed());
  sums.back() = std::bit_cast<float>(std::bit_cast<uint32_t>(sums.back()) ^ 1);
  EXPECT_EQ(problem.compare(sums).wrong, 1);
  EXPECT_FALSE(problem.compare(three_waves(kRounds * 9 / 10)).passed());
}

TEST(RateRanking, LeavesOutPartitionsAndNoOtherGpu) {
  Gpu gpu;
  for (const std::string mode : {"", "SPX", "DPX", "CPX"}) {
    gpu.compute_partition = mode;
    const Ranking ranking = ranking_for(gpu, {.better = Better::kLower});
    const bool is_whole = mode.empty() || mode == "SPX";
    EXPECT_EQ(ranking.steadiness, is_whole ? Steadiness::kSteady : Steadiness::kShownOnly) << mode;
    EXPECT_EQ(ranking.better, Better::kLower);
  }
}

TEST(RateLimits, APublishedFloorWarnsOfAMedianOnlyIfAmdsMethodMissesItToo) {
  const Gpu mi210{.compute_units = 104, .device_id = 0x740f};
  const Limit published =
      stream_limit(mi210, profile_of(mi210, built_in_profiles()), "copy").value();
  ASSERT_TRUE(published.is_for_babelstream);
  const auto floors = [&](double best_gbs) {
    const Limit limit = limit_of_median(published, best_gbs);
    return std::pair(std::lround(limit.fail_below), std::lround(limit.warn_below));
  };
  EXPECT_EQ(floors(1229), std::pair(1107L, 1230L));
  EXPECT_EQ(floors(1230), std::pair(1107L, 1107L));
}

TEST(Timing, TheFastestSampleIsNeverAnImpossibleOne) {
  EXPECT_EQ(median_and_spread({100, -1, 96, 0, 60, 101, 102, 103, 104}).least_seconds, 96);
}

TEST(Timing, FurtherSamplesOfAnUnsteadyGpuAreNoFurtherTries) {
  EXPECT_EQ(median_and_spread({100, 98, 101, 95, 102}, /*tries=*/3).least_seconds, 98);
}

}  // namespace
}  // namespace gpuqual
