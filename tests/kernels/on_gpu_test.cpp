// What a rehearsal does not reach: every launch shape, and sweeps at awkward places. Needs a GPU.
#include <gtest/gtest.h>

#include <numeric>
#include <utility>

#include "fixtures/compare/large_buffer.hpp"
#include "kernels/stir.hpp"
#include "kernels/stream.hpp"
#include "suites/links/flows.hpp"

namespace gpuqual {
namespace {

using kernels::StreamOp;

constexpr kernels::Pattern kSwept{0x1234'5678'9abc'def0};

Comparison sweep(const uint64_t* words, size_t count, kernels::Pattern pattern = kSwept) {
  return compare_on_gpu(count, [&](kernels::WordCheck* counts) {
    return check_pattern(words, count, pattern, counts);
  });
}

TEST(Sweeps, CoverExactlyTheirWordsAtAnyAlignmentAndLength) {
  for (const size_t first : {1, 2}) {
    for (const size_t count : {1, 2, 2047, 2048, 2049, 20'001}) {
      SCOPED_TRACE(testing::Message() << count << " words from " << first);
      Buffer<uint64_t> words(std::vector<uint64_t>(count + 4));
      HIP_CHECK(fill_pattern(words.data() + first, count, kSwept));
      const auto expected = [&](size_t i) { return i - first < count ? kSwept(i - first) : 0; };
      EXPECT_TRUE(compare_exact(words.download(), expected).passed());
      EXPECT_TRUE(sweep(words.data() + first, count).passed());
      EXPECT_EQ(sweep(words.data() + first, count, kSwept.inverse()).wrong, count);
    }
  }
}

TEST(Sweeps, NameOneWrongBitWhereverItIs) {
  constexpr size_t kCount = 4200;
  for (const size_t wrong : {0, 1, 2, 513, 1026, 2048, 2049, 4096, 4097, 4199}) {
    std::vector<uint64_t> values(kCount + 1);
    write_pattern_on_cpu(std::span(values).subspan(1), kSwept);
    const uint64_t bit = uint64_t{1} << wrong % 64;
    values[1 + wrong] ^= bit;
    const Comparison found = sweep(Buffer<uint64_t>(values).data() + 1, kCount);
    ASSERT_EQ(found.wrong, 1) << wrong;
    EXPECT_EQ(found.examples.at(0).index, wrong);
    EXPECT_EQ(found.examples.at(0).differing_bits, bit);
  }
}

// Without the wait, ROCm 5.2 is late in about one round of three.
TEST(LargeBuffers, AreFreeAgainAsSoonAsTheyAreDestroyed) {
  const size_t at_first = free_device_bytes();
  for (int round = 0; round < 30; ++round) {
    {
      const Buffer<uint64_t> words(kGiB / sizeof(uint64_t));
      seconds_on_gpu([&] { HIP_CHECK(hipMemsetAsync(words.data(), 1, 4096, nullptr)); });
    }
    ASSERT_GT(free_device_bytes(), at_first - kGiB / 2) << "round " << round;
  }
}

TEST(Sampling, EndsWithOneSampleOnceItsTimeIsUp) {
  const Buffer<uint32_t> word(1);
  int launches = 0;
  const auto enqueue = [&](hipStream_t stream) {
    ++launches;
    return kernels::stir({word.data(), word.data(), word.data(), 1, 0}, stream);
  };
  const TimingPlan plan{.warm_up = 0s, .samples = 15, .launches_per_sample = 1, .longest = 0s};
  EXPECT_GT(time_launches(plan, [&] { HIP_CHECK(enqueue(nullptr)); }).seconds, 0);
  EXPECT_EQ(std::exchange(launches, 0), 2);  // with the warm-up
  EXPECT_GT(FlowTimer().time({{0, enqueue}}, plan, [] {}).at(0).seconds, 0);
  EXPECT_EQ(launches, 2);
}

class StreamShapes : public testing::Test {
 protected:
  static constexpr size_t kCount = 9 * kernels::kStreamGranule;

  StreamShapes() {
    HIP_CHECK(kernels::fill_stream(a_.data(), kCount, 1));
    HIP_CHECK(kernels::fill_stream(b_.data(), kCount, 2));
  }

  Buffer<double> a_{kCount};
  Buffer<double> b_{kCount};
  Buffer<double> out_{kCount};
};

TEST_F(StreamShapes, AllGiveTheSameArrays) {
  for (const StreamOp op : {StreamOp::kCopy, StreamOp::kMul, StreamOp::kAdd, StreamOp::kTriad}) {
    for (const kernels::StreamShape shape : kernels::kStreamShapes) {
      out_.poison();
      HIP_CHECK(stream(op, shape, a_.data(), b_.data(), out_.data(), kCount));
      EXPECT_TRUE(compare_exact(out_.download(), kernels::StreamReference{op, 1, 2}).passed())
          << shape.threads << " x " << shape.pairs_per_thread;
    }
  }
}

TEST_F(StreamShapes, AllGiveTheSameDotProduct) {
  for (const kernels::DotShape shape : kernels::kDotShapes) {
    ASSERT_LE(shape.blocks_per_cu, kernels::kMostDotBlocksPerCu);
    const unsigned blocks = dot_blocks(shape, 2, kCount);
    out_.poison();
    HIP_CHECK(
        kernels::stream_dot(blocks, shape.threads, a_.data(), b_.data(), kCount, out_.data()));
    const std::vector<double> sums = out_.download(0, blocks);
    EXPECT_NEAR(std::accumulate(sums.begin(), sums.end(), 0.0),
                kernels::dot_reference(1, 2, kCount), 1e-7);
  }
}

}  // namespace
}  // namespace gpuqual
