// Global memory, LDS, scratch and atomics.
#include <numeric>

#include "tests/emulator/isa/test_gpu.hpp"

namespace gpuqual::vnode {
namespace {

using Words = std::vector<uint32_t>;
using testing::ElementsAre;

Words counting(size_t count) {
  Words words(count);
  std::iota(words.begin(), words.end(), 0);
  return words;
}

class Memory : public TestGpu {};
ISA_TEST_SUITE(Memory);

TEST_P(Memory, AccessesMayBeStridedAndCrossSpans) {
  const Words in = counting(4 * 3 * 1024 + 1);
  for (const uint64_t span_bytes : {1 << 30, 4096}) {
    for (const uint32_t stride : {0, 1, 3}) {
      memory_.span_bytes = span_bytes;
      Words out(4 * 1024 + 1);
      run("copy_quads", {4, 256}, &in[1], &out[1], stride);
      for (size_t index = 0; index < 4 * 1024; ++index) {
        ASSERT_EQ(out[1 + index], 1 + index / 4 * 4 * stride + index % 4) << "stride " << stride;
      }
    }
  }
}

TEST_P(Memory, TrafficIsCountedByPlace) {
  const Words in(4096);
  Words out(4096);
  memory_.describe(in, {.place = MemoryPlace::kHost});
  const DispatchCost cost = run("copy_quads", {4, 256}, in, out, 1);
  EXPECT_EQ(cost.host.read, 16384U);
  EXPECT_EQ(cost.local.written, 16384U);
  EXPECT_EQ(cost.local.read + cost.host.written + cost.peer.read + cost.peer.written, 0U);
}

TEST_P(Memory, FaultsNameTheAddress) {
  Words data(256);
  DispatchResult result = launch("copy_quads", {}, uint64_t{0x100}, data, 1);
  EXPECT_EQ(result.outcome, DispatchOutcome::kPageFault);
  EXPECT_EQ(result.fault.address, 0x100U);
  EXPECT_FALSE(result.fault.read_only);

  memory_.describe(data, {.writable = false});
  result = launch("copy_quads", {}, data, data, 1);
  EXPECT_EQ(result.fault.address, reinterpret_cast<uint64_t>(data.data()));
  EXPECT_TRUE(result.fault.read_only);
}

TEST_P(Memory, AStuckBitSurvivesStores) {
  Words in = counting(256);
  Words out(256);
  memory_.describe(out, {.writable = true,
                         .stuck_bit = {{reinterpret_cast<uint64_t>(&out[9]) + 1, 0x10, 0xff}}});
  run("copy_quads", {}, in, out, 1);
  in[9] |= 0x1000;
  EXPECT_EQ(out, in);
}

TEST_P(Memory, WavesMeetAtBarriers) {
  Words data = counting(512);
  run("reverse_in_lds", {2, 256}, data);
  for (uint32_t index = 0; index < 512; ++index) ASSERT_EQ(data[index], index ^ 255);
}

TEST_P(Memory, LdsKeepsWhatTheLastGroupLeft) {
  Words data(128, 77);
  run("swap_with_lds", {2, 64}, data);
  EXPECT_EQ(data[64], 77U);
}

TEST_P(Memory, CallsReachScratchAndLdsThroughFlatPointers) {
  Words out(128);
  run("private_arrays", {1, 128}, out, 40);
  for (uint32_t item = 0; item < 128; ++item)
    ASSERT_EQ(out[item], item % 2 == 0 ? 40 * item + 780 : 80);
}

TEST_P(Memory, RegistersCanBeIndexed) {
  Words data = counting(64 * 32);
  Words expected = data;
  for (size_t lane = 0; lane < 64; ++lane) expected[32 * lane + 5] = 32 * lane + 30;
  run("indexed_registers", {}, data, 29, 5);
  EXPECT_EQ(data, expected);
}

TEST_P(Memory, AtomicsLoseNothing) {
  Words words(8);
  run("global_atomics", {64, 128}, words);
  EXPECT_THAT(words, ElementsAre(3 * 8192, 8191, 0xfffff, 92, 2 * 8192, 0, 0, 4096));
  run("lds_atomics", {1, 256}, words);
  EXPECT_THAT(words, ElementsAre(3 * 256, 255, 0xfffff, 56, 2 * 256, 0, 0, 128));
}

TEST_P(Memory, PcieCarriesOnlyAddAndSwapsBeforeGfx942) {
  Words words(8);
  memory_.describe(
      words,
      {.writable = true, .place = MemoryPlace::kHost, .fine_grained = true, .over_pcie = true});
  run("global_atomics", {}, words);
  Words expected{3 * 64, 0, 0, 0, 2 * 64, 0, 0, 32};
  if (GetParam() >= "gfx942") {
    Words local(8);
    run("global_atomics", {}, local);
    expected = local;
  }
  EXPECT_EQ(words, expected);
}

TEST_P(Memory, FloatAtomicsNeedCoarseMemoryOnGfx90a) {
  if (!has_kernel("float_atomic")) GTEST_SKIP() << "this GPU has no such atomics";
  std::vector<float> sum(1);
  run("float_atomic", {}, sum);
  EXPECT_EQ(sum[0], 64);
  memory_.describe(sum, {.writable = true, .fine_grained = true});
  run("float_atomic", {}, sum);
  EXPECT_EQ(sum[0], GetParam() == "gfx90a" ? 64 : 128);
}

TEST_P(Memory, EachPlaceLosesOnlyItsOwnAtomics) {
  const auto sum_by = [&](const std::string& kernel, MemoryPlace place) {
    Words words(8);
    memory_.describe(words, {.writable = true, .place = place});
    run(kernel, {}, words);
    return words[0];
  };
  dispatch_.faults = {.drop_host_atomics_one_in = 1};
  EXPECT_EQ(sum_by("global_atomics", MemoryPlace::kHost), 0U);
  EXPECT_EQ(sum_by("lds_atomics", MemoryPlace::kHost), 3U * 64);
  dispatch_.faults = {.drop_atomics_one_in = 1, .drop_lds_atomics_one_in = 1};
  EXPECT_EQ(sum_by("global_atomics", MemoryPlace::kHost), 3U * 64);
  EXPECT_EQ(sum_by("lds_atomics", MemoryPlace::kHost), 0U);
}

TEST_P(Memory, DroppedAtomicsAreLost) {
  Words words(8);
  dispatch_.faults.drop_atomics_one_in = 4;
  run("global_atomics", {32, 64}, words);
  EXPECT_THAT(words[0], testing::AllOf(testing::Gt(0U), testing::Lt(3U * 2048)));
  EXPECT_EQ(words[4], 2U * 2048);
}

}  // namespace
}  // namespace gpuqual::vnode
