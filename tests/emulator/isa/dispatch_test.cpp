// How a dispatch is scheduled, how it ends, what it costs, and faulty CUs.
#include <algorithm>
#include <set>
#include <string_view>
#include <thread>
#include <utility>

#include "tests/emulator/isa/test_gpu.hpp"

namespace gpuqual::vnode {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

class Dispatching : public TestGpu {
 protected:
  // The rank of each work-group's CU, from the hardware registers.
  std::vector<unsigned> ranks(uint32_t groups) {
    std::vector<uint32_t> ids(2 * groups);
    run("identify", {groups}, ids);
    std::vector<unsigned> found;
    for (size_t group = 0; group < groups; ++group) {
      const uint32_t hw_id = ids[2 * group];
      found.push_back(5 * ids[2 * group + 1] + 3 * (hw_id >> 13 & 7) + (hw_id >> 8 & 15));
    }
    return found;
  }

  // The CUs on which a kernel that should leave ones alone did not.
  template <class... Arguments>
  std::set<unsigned> corrupting_cus(const std::string& kernel, Arguments... arguments) {
    const std::vector<unsigned> rank = ranks(2 * kCus);
    std::vector<float> data(64 * rank.size(), 1);
    run(kernel, {2 * kCus}, data, arguments...);
    std::set<unsigned> found;
    for (size_t index = 0; index < data.size(); ++index) {
      if (data[index] != 1) found.insert(rank[index / 64]);
    }
    return found;
  }
};
ISA_TEST_SUITE(Dispatching);

TEST_P(Dispatching, GroupsGoRoundXcdsThenEnginesThenCus) {
  EXPECT_THAT(ranks(kCus + 1), ElementsAre(0, 5, 3, 8, 1, 6, 4, 9, 2, 7, 0));
  dispatch_.cu_mask = {0b10010};
  EXPECT_THAT(ranks(3), ElementsAre(5, 1, 5));
}

TEST_P(Dispatching, EachItemOfAGridWithPartialGroupsRunsOnce) {
  std::vector<uint32_t> visits(8 * 8 * 14);
  run("count_visits", {.groups = 2, .group_size = 7, .group_depth = 4, .depth = 7}, visits);
  for (size_t index = 0; index < visits.size(); ++index) {
    const bool in_grid = index / 14 % 8 < 7 && index / 14 / 8 < 7;
    ASSERT_EQ(visits[index], in_grid ? 1U : 0U) << index;
  }
}

TEST_P(Dispatching, FaultsStayOnTheirCu) {
  dispatch_.faults.bad[Circuit::kProduct] = BitFlip{.cu = 7};
  dispatch_.faults.bad[Circuit::kLdsRead] = BitFlip{.cu = 4};
  EXPECT_THAT(corrupting_cus("multiply_adds", 3), ElementsAre(7));
  EXPECT_THAT(corrupting_cus("reverse_in_lds"), ElementsAre(4));
}

TEST_P(Dispatching, ABadOpcodeSpoilsOneInstructionInOneLaneOfOneCu) {
  const std::vector<unsigned> rank = ranks(kCus);
  const auto flipped_bits = [&](std::string_view mnemonic) {
    dispatch_.faults.bad_opcode = BitFlip{.cu = 7, .bit = 3, .lane = 9};
    dispatch_.faults.bad_mnemonic = mnemonic;
    std::vector<uint32_t> zeros(64 * rank.size());
    run("multiply_adds", {kCus}, zeros, 1);
    return zeros;
  };
  std::vector<uint32_t> expected(64 * rank.size());
  EXPECT_EQ(flipped_bits("v_sqrt_f32"), expected);
  expected.at(64 * (std::ranges::find(rank, 7U) - rank.begin()) + 9) = 8;
  EXPECT_EQ(flipped_bits("v_fma_f32"), expected);
  EXPECT_EQ(flipped_bits("v_fma_f32_e64"), expected);
}

TEST_P(Dispatching, AFaultSparesOtherCircuits) {
  for (const Circuit circuit : {Circuit::kTranscendental, Circuit::kMatrix, Circuit::kCrossLane,
                                Circuit::kLdsRead, Circuit::kScratchRead}) {
    dispatch_.faults.bad[circuit] = BitFlip{};
  }
  dispatch_.faults.bad[Circuit::kLoad] = BitFlip{.cu = 2, .bit = 22};
  dispatch_.faults.bad[Circuit::kStore] = BitFlip{.cu = 9};
  const SiliconFaults faults = std::exchange(dispatch_.faults, {});
  const std::vector<unsigned> rank = ranks(kCus);
  dispatch_.faults = faults;
  std::vector<float> data(64 * rank.size(), 1);
  run("multiply_adds", {kCus}, data, 1);
  std::vector<unsigned> wrong;
  for (size_t index = 0; index < data.size(); ++index) {
    if (data[index] != 1) wrong.push_back(rank[index / 64]);
  }
  EXPECT_THAT(wrong, testing::UnorderedElementsAre(2, 9));
}

TEST_P(Dispatching, AnUnstableAluErrsOnlyWhileItsFlagIsSet) {
  std::atomic<bool> unstable = false;
  dispatch_.faults = {.unstable_alu = BitFlip{.one_in = 4}, .unstable = &unstable};
  EXPECT_THAT(corrupting_cus("multiply_adds", 4), testing::IsEmpty());
  unstable = true;
  EXPECT_EQ(corrupting_cus("multiply_adds", 4).size(), kCus);
}

TEST_P(Dispatching, AMultiplyAddLoopComesNearThePeak) {
  constexpr uint32_t kRounds = 4096;
  std::vector<float> data(256 * (kCus + 1));
  const DispatchCost cost = run("multiply_adds", {kCus + 1, 256}, data, kRounds);
  EXPECT_NEAR(cost.total.vector, 4 * (kCus + 1) * kRounds, cost.total.vector / 100);
  EXPECT_DOUBLE_EQ(cost.busiest_cu.vector, cost.total.vector * 2 / (kCus + 1));
}

TEST_P(Dispatching, WavesMayWaitForLaterWavesAndGroups) {
  uint32_t turn = 2 * 20 - 1;
  run("relay", {20, 128}, &turn);
  EXPECT_EQ(turn, ~0U);
}

TEST_P(Dispatching, AKernelCanInterruptTheHostAndWaitForIt) {
  std::atomic<uint32_t> answer = 0;
  std::jthread host;
  dispatch_.interrupt = [&](uint32_t event) {
    host = std::jthread([&answer, event] { answer = event; });
  };
  run("call_host", {}, &answer);
  EXPECT_EQ(answer, 42U);
}

TEST_P(Dispatching, AnEndlessKernelCanBeStopped) {
  std::atomic<bool> stop = false;
  uint32_t never = 0;
  dispatch_.stop = &stop;
  dispatch_.interrupt = [&](uint32_t) { stop = true; };
  EXPECT_EQ(launch("call_host", {}, &never).outcome, DispatchOutcome::kStopped);
}

TEST_P(Dispatching, ClocksAdvanceWhileAKernelWatchesThem) {
  dispatch_.start_ns = 5'000'000'000;
  dispatch_.engine_mhz = 1700;
  std::vector<uint64_t> times(2);
  const DispatchCost cost = run("wait_ticks", {}, times, uint64_t{100'000'000});
  EXPECT_NEAR(times[0], 5e8, 100);
  EXPECT_NEAR(times[1], 6 * 1.7e9, 0.01 * 1.7e9);
  EXPECT_GE(cost.longest_wave_cycles, times[1] - 5 * 1.7e9);
}

TEST_P(Dispatching, ATrapEndsIt) { EXPECT_EQ(launch("trap", {}).outcome, DispatchOutcome::kTrap); }

TEST_P(Dispatching, WhatIsUnknownIsNamed) {
  uint32_t word = 0;
  const DispatchResult result = launch("unknown_instruction", {}, &word, 0, 0);
  EXPECT_EQ(result.outcome, DispatchOutcome::kIllegalInstruction);
  EXPECT_THAT(result.message, HasSubstr("v_cubeid_f32"));
  EXPECT_THAT(launch("unknown_modifier", {}, &word, 0, 0).message, HasSubstr("v_add_co_u32"));
  EXPECT_THAT(launch("trap", {1, 1025}).message, HasSubstr("1025 work-items"));
  gpu_.gfx = "gfx1030";
  EXPECT_THAT(launch("trap", {}).message, HasSubstr("gfx1030"));
}

}  // namespace
}  // namespace gpuqual::vnode
