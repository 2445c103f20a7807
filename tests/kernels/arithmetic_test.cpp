// The 16-bit float, and the error bounds that the references carry.
#include <gmock/gmock.h>

#include "kernels/operators/activation.hpp"
#include "kernels/operators/bounded.hpp"

namespace gpuqual::kernels {
namespace {

double half_with_bits(int bits) { return widen_half_on_cpu(bits); }

TEST(HalfFloat, HasTheValuesOfBinary16) {
  EXPECT_EQ(half_with_bits(0x0001), 0x1p-24);
  EXPECT_EQ(half_with_bits(0x0400), 0x1p-14);
  EXPECT_EQ(half_with_bits(0x3c01), 1 + 0x1p-10);
  EXPECT_EQ(half_with_bits(0xfbff), -65504);
  EXPECT_EQ(half_with_bits(0x7c00), INFINITY);
  EXPECT_TRUE(std::isnan(half_with_bits(0xffff)));
}

TEST(HalfFloat, RoundsToNearestAndTiesToEvenBetweenAllNeighbours) {
  for (int bits = 0; bits < 0x7bff; ++bits) {
    const double tie = (half_with_bits(bits) + half_with_bits(bits + 1)) / 2;
    ASSERT_EQ(Half(-half_with_bits(bits)).bits, bits | 0x8000);
    ASSERT_EQ(Half(std::nextafter(tie, 0.0)).bits, bits);
    ASSERT_EQ(Half(tie).bits, bits + bits % 2);
    ASSERT_EQ(Half(std::nextafter(tie, 1e9)).bits, bits + 1);
  }
}

TEST(HalfFloat, OverflowsToInfinityAndKeepsNan) {
  EXPECT_EQ(Half(65519.0).bits, 0x7bff);
  EXPECT_EQ(Half(65520.0).bits, 0x7c00);
  EXPECT_EQ(Half(-1e300).bits, 0xfc00);
  EXPECT_TRUE(std::isnan(static_cast<float>(Half(NAN))));
}

// Wherever an operand is within its bound, the result is within its own.
template <class Function>
void expect_to_cover(Bounded x, const Function& function) {
  const Bounded result = function(x);
  for (const double offset : {-x.error, 0.0, x.error}) {
    EXPECT_NEAR(function(Bounded(x.value + offset, 0)).value, result.value, result.error);
  }
}

TEST(ErrorBound, CoversAnyOperandWithinItsOwnBound) {
  const Bounded other(0.75, 0);
  for (const Bounded x : {Bounded(0.125, 0.0625), Bounded(0.625, 0.25), Bounded(3, 1.5)}) {
    expect_to_cover(x, [](Bounded a) { return a * a - a; });
    expect_to_cover(x, [&](Bounded a) { return other / a; });
    expect_to_cover(x, [&](Bounded a) { return fmax(a, other); });
    expect_to_cover(x, [&](Bounded a) { return fmin(a, other); });
    expect_to_cover(x, [](Bounded a) { return exp(a); });
    expect_to_cover(x, [](Bounded a) { return expm1(a); });
    expect_to_cover(x, [](Bounded a) { return log(a); });
    expect_to_cover(x, [](Bounded a) { return log1p(a); });
    expect_to_cover(x, [](Bounded a) { return tanh(a); });
    expect_to_cover(x, [](Bounded a) { return erf(a); });
    expect_to_cover(x, [](Bounded a) { return rsqrt(a); });
    expect_to_cover(x, [](Bounded a) { return pow(a, -0.75F); });
  }
}

TEST(ErrorBound, CoversASumThatRoundsTheSameWayEachTimeAndLittleMore) {
  BoundedSum terms;
  float sum = 0;
  for (int i = 0; i < 1000; ++i) {
    const float term = i == 0 ? 1 : 0x1p-24;
    terms.add(term);
    sum += term;
  }
  const Bounded bound = terms.by_thread();
  EXPECT_NEAR(sum, bound.value, bound.error);
  EXPECT_LT(bound.error, 1.02 * (bound.value - sum));
}

// Kernel and reference share these formulas, so comparing them would not show a wrong one.
TEST(ActivationSlope, IsTheDerivativeOfTheActivation) {
  constexpr double kStep = 1e-6;
  for (int number = 0; number < kActivations; ++number) {
    const auto kind = static_cast<Activation>(number);
    for (const double x : {-7.0, -0.4, 0.3, 2.5, 6.5}) {
      const double rise = activate(kind, x + kStep) - activate(kind, x - kStep);
      EXPECT_NEAR(activation_slope(kind, x), rise / (2 * kStep), 1e-8) << number << " at " << x;
    }
  }
}

}  // namespace
}  // namespace gpuqual::kernels
