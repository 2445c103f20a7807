// The comparison of a round of atomics accepts any order, and nothing else.
#include <gtest/gtest.h>

#include <algorithm>
#include <numeric>
#include <random>

#include "suites/atomics/atomics.hpp"

namespace gpuqual {
namespace {

using kernels::AtomicOp;
using kernels::AtomicRound;
using kernels::kContenders;

struct PlayedRound {
  std::vector<uint64_t> cells;
  std::vector<uint64_t> olds;
};

// In a shuffled order. The contender `lost` of each cell reads it, but its write is lost.
PlayedRound play(const AtomicRound& round, std::optional<unsigned> lost = {}) {
  constexpr size_t kCells = 128;
  PlayedRound played{std::vector<uint64_t>(kCells), std::vector<uint64_t>(kCells * kContenders)};
  std::vector<unsigned> order(kContenders);
  std::iota(order.begin(), order.end(), 0);
  std::mt19937 random(round.seed);
  for (size_t cell = 0; cell < kCells; ++cell) {
    std::shuffle(order.begin(), order.end(), random);
    uint64_t& value = played.cells[cell] = round.initial(cell);
    for (const unsigned contender : order) {
      played.olds[cell * kContenders + contender] = value & round.mask();
      if (contender != lost) value = round.apply(value, round.operand(cell, contender));
    }
  }
  return played;
}

bool passes(const AtomicRound& round, const PlayedRound& played) {
  return compare_atomic_round(round, played.cells, played.olds).passed();
}

TEST(AtomicRound, AcceptsAnyOrderAndRejectsEachKindOfError) {
  for (const kernels::Atomic& atomic : all_atomics()) {
    SCOPED_TRACE(atomic_name(atomic) + (atomic.returns ? ", returning" : ""));
    const AtomicRound round{atomic, 7};
    const PlayedRound right = play(round);
    EXPECT_TRUE(passes(round, right));

    // An exchange that returns nothing and is lost looks like one that came earlier.
    const bool loss_shows = atomic.op != AtomicOp::kExchange || atomic.returns;
    EXPECT_NE(passes(round, play(round, 5)), loss_shows);

    PlayedRound untouched = right;
    untouched.cells[127] = round.initial(127);
    EXPECT_FALSE(passes(round, untouched));

    PlayedRound upper_half = right;
    upper_half.cells[3] ^= uint64_t{1} << 40;
    EXPECT_FALSE(passes(round, upper_half));
  }
}

TEST(AtomicRound, RejectsAWrongReturnedValueUnderARightSum) {
  const AtomicRound round{{AtomicOp::kAdd, 64, true}, 7};
  PlayedRound played = play(round);
  played.olds.back() = played.olds[played.olds.size() - 2];
  EXPECT_EQ(compare_atomic_round(round, played.cells, played.olds).describe(),
            "no order of the operations on cell 127 gives the values they returned");
}

TEST(AtomicRound, AppliesOperationsAsHipDefinesThem) {
  const auto apply = [](AtomicOp op, int bits, uint64_t before, uint64_t operand) {
    return AtomicRound{{op, bits, true}, 0}.apply(before, operand);
  };
  EXPECT_EQ(apply(AtomicOp::kAdd, 32, 0x5'ffff'ffff, 2), 0x5'0000'0001);
  EXPECT_EQ(apply(AtomicOp::kAdd, 64, 0x5'ffff'ffff, 2), 0x6'0000'0001);
  EXPECT_EQ(apply(AtomicOp::kSub, 32, 0x5'0000'0001, 2), 0x5'ffff'ffff);
  EXPECT_EQ(apply(AtomicOp::kMin, 32, 0x5'8000'0000, 9), 0x5'0000'0009);
  EXPECT_EQ(apply(AtomicOp::kInc, 32, 39, 40), 40);
  EXPECT_EQ(apply(AtomicOp::kInc, 32, 40, 40), 0);
  EXPECT_EQ(apply(AtomicOp::kFloatAddByLoop, 32, bits_of(1.5F), bits_of(2.0F)), bits_of(3.5F));
  EXPECT_EQ(apply(AtomicOp::kFloatAddInHardware, 64, bits_of(1.5), bits_of(2.0)), bits_of(3.5));
}

}  // namespace
}  // namespace gpuqual
