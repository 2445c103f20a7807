// Compiled arithmetic gives on the interpreter what it gives on the host.
#include <cmath>
#include <random>

#include "tests/emulator/isa/lane_functions.hpp"
#include "tests/emulator/isa/test_gpu.hpp"

namespace gpuqual::vnode {
namespace {

using namespace lane_types;
using std::atan2, std::cos, std::erf, std::exp, std::fmax, std::fmin, std::fmod, std::log,
    std::log1p, std::pow, std::sin, std::sqrt, std::tanh;

constexpr uint32_t kItems = 1280;
constexpr long double kLibraryUlps = 4;

// Ordinary values, random bits and the edges of the type, mixed.
template <class T>
std::vector<T> operands(size_t count) {
  std::mt19937_64 random(count);
  std::vector<T> values(count);
  for (T& value : values) {
    const uint64_t bits = random();
    std::memcpy(&value, &bits, sizeof value);
    const uint64_t choice = random() % 8;
    if constexpr (std::is_integral_v<T>) {
      const T edges[] = {0, 1, T(-1), std::numeric_limits<T>::min(), std::numeric_limits<T>::max()};
      if (choice < 3) value >>= random() % (8 * sizeof(T));
      if (choice == 3) value = edges[bits % std::size(edges)];
    } else {
      const float edges[] = {0, -0.0F, 1, -1, 0.5, INFINITY, -INFINITY, NAN, 1e-40F, 1e-7F};
      if (std::isnan(static_cast<double>(value))) value = T(NAN);  // none that signals
      if (choice < 5) value = T(std::normal_distribution<double>(0, 8)(random));
      if (choice == 5) value = T(edges[bits % std::size(edges)]);
    }
  }
  return values;
}

bool same_value(long double actual, long double expected) {
  if (std::isnan(expected)) return std::isnan(actual);
  return actual == expected && std::signbit(actual) == std::signbit(expected);
}

template <class T>
bool close_value(long double actual, long double expected) {
  using Limits = std::numeric_limits<T>;
  const long double ulp =
      std::max<long double>(std::fabs(expected) * Limits::epsilon(), Limits::denorm_min());
  return same_value(actual, static_cast<T>(expected)) ||
         std::fabs(actual - expected) <= kLibraryUlps * ulp;
}

class Arithmetic : public TestGpu {
 protected:
  template <class T>
  void check(const std::string& kernel, long double (*reference)(const T*),
             bool (*agree)(long double, long double)) {
    const std::vector<T> in = operands<T>(3 * kItems);
    const auto compare = [&](const std::vector<T>& out) {
      for (size_t index = 0; index < out.size(); ++index) {
        const T* abc = &in[3 * index];
        using Wide = long double;
        ASSERT_TRUE(agree(out[index], reference(abc)))
            << kernel << '(' << Wide(abc[0]) << ", " << Wide(abc[1]) << ", " << Wide(abc[2])
            << ") gave " << Wide(out[index]) << ", not " << reference(abc);
      }
    };
    for (const uint16_t group_size : {64, 5}) {  // full waves, and waves with inactive lanes
      std::vector<T> by_item(kItems);
      std::vector<T> by_group(kItems / group_size);
      run(kernel, {kItems / group_size, group_size}, in, by_item, by_group);
      compare(by_item);
      if (std::is_integral_v<T>) compare(by_group);
    }
  }

  template <class T>
  void check_pairs(const std::string& kernel) {
    const std::vector<T> in = operands<T>(4 * 64);
    std::vector<T> out(2 * 64);
    run(kernel, {}, in, out);
    for (size_t index = 0; index < out.size(); ++index) {
      const T* a = &in[index / 2 * 4];
      const T* b = a + 2;
      const T expected = T(T(T(a[1 - index % 2] * b[index % 2]) - a[0]) * T(2)) + b[1];
      ASSERT_TRUE(same_value(out[index], expected)) << kernel << " at " << index;
    }
  }

  uint32_t instruction(const std::string& kernel, uint32_t old, uint32_t a, uint32_t b) {
    run(kernel, {1, 1}, &old, a, b);
    return old;
  }
};
ISA_TEST_SUITE(Arithmetic);

#define ISA_REFERENCE(T, Computed, expression)                          \
  [](const T* abc) -> long double {                                     \
    [[maybe_unused]] const Computed a = abc[0], b = abc[1], c = abc[2]; \
    const auto result = static_cast<Computed>(expression);              \
    return result;                                                      \
  }

TEST_P(Arithmetic, OperatorsMatchTheHostBitForBit) {
#define ISA_CHECK_EXACT(T, name, expression) \
  check<T>(#T "_" #name, ISA_REFERENCE(T, T, expression), same_value);
  ISA_EXACT_FUNCTIONS(ISA_CHECK_EXACT)
}

TEST_P(Arithmetic, TheDeviceLibraryIsAccurate) {
#define ISA_CHECK_CLOSE(T, name, expression) \
  check<T>(#T "_" #name, ISA_REFERENCE(T, long double, expression), close_value<T>);
  ISA_LIBRARY_FUNCTIONS(ISA_CHECK_CLOSE)
}

TEST_P(Arithmetic, PackedInstructionsPickAndNegateHalves) {
  check_pairs<F16>("pairs_F16");
  check_pairs<I16>("pairs_I16");
  check_pairs<F32>("pairs_F32");
}

TEST_P(Arithmetic, ModifiersApply) {
  EXPECT_EQ(instruction("sdwa_preserve", 0x11223344, 0x0000fe00, 0x00070000), 0x11053344U);
  EXPECT_EQ(instruction("sdwa_extend", 0x11223344, 0x80000000, 0), 0xffff8000U);
  EXPECT_EQ(instruction("high_half", 0x11223344, 0x00030009, 0x00080005), 0x00103344U);
  const auto bits = [](float value) { return std::bit_cast<uint32_t>(value); };
  EXPECT_EQ(instruction("scale_and_clamp", 0, bits(-1), bits(2.5)), bits(0.75));
  EXPECT_EQ(instruction("scale_and_clamp", 0, bits(1), bits(9)), bits(1));
  EXPECT_EQ(instruction("toward_zero", 0, bits(1.0009F), bits(-1e9)), 0xfbff3c00U);
}

TEST_P(Arithmetic, DotProductsAccumulate) {
  if (!has_kernel("dot_bytes")) GTEST_SKIP() << "this GPU has no dot products";
  EXPECT_EQ(instruction("dot_bytes", 100, 0x01ff0203, 0x04050607), 100U + 4 - 5 + 12 + 21);
  // 1 + 2 * 3 + -1 * 0.5
  EXPECT_EQ(std::bit_cast<float>(instruction("dot_halves", 0x3f800000, 0x4000bc00, 0x42003800)),
            6.5F);
}

TEST_P(Arithmetic, EightBitFloatsConvert) {
  if (GetParam() != "gfx942") GTEST_SKIP() << "this GPU has no such FP8";
  const auto bits = [](float value) { return std::bit_cast<uint32_t>(value); };
  EXPECT_EQ(instruction("to_fp8", 0x1234, bits(1.0625), bits(-240)), 0xff401234U);
  EXPECT_EQ(instruction("to_fp8", 0, bits(0x1p-10), bits(1000)), 0x80010000U);
  EXPECT_EQ(instruction("from_bf8", 0, 0x7f00, 0), bits(57344));
}

TEST_P(Arithmetic, Gfx950HasItsOwnFormatsAndInstructions) {
  if (GetParam() != "gfx950") GTEST_SKIP() << "this is another GPU";
  const auto bits = [](float value) { return std::bit_cast<uint32_t>(value); };
  EXPECT_EQ(instruction("to_fp8", 0x1234, bits(1.0625), bits(-448)), 0xfe381234U);
  EXPECT_EQ(instruction("to_fp8", 0, bits(-0.0F), bits(1000)), 0x7f800000U);
  EXPECT_EQ(instruction("from_bf8", 0, 0x7b00, 0), bits(57344));
  EXPECT_EQ(instruction("from_bf8", 0, 0x7c00, 0), 0x7f800000U);
  EXPECT_EQ(instruction("to_bf16", 0, 0x3f808000, 0x3f818000), 0x3f823f80U);
  EXPECT_EQ(instruction("select_bits", 0xffff0000, 0x12345678, 0x9abcdef0), 0x1234def0U);
  EXPECT_EQ(instruction("shift_and_pack", 0, -32, 1 << 20), 0x7ffeU);
  EXPECT_EQ(instruction("maximum", 0, bits(-0.0F), 0), 0U);
  EXPECT_GT(instruction("maximum", 0, 0x7fc00000, bits(1)), 0x7f800000U);

  std::vector<uint32_t> swapped(128);
  run("swap_halves", {}, swapped);
  EXPECT_EQ((std::array{swapped[1], swapped[33], swapped[65], swapped[97]}),
            (std::array{1U, 101U, 33U, 133U}));
}

TEST_P(Arithmetic, LanesExchangeValues) {
  std::vector<int> out(9 * 64);
  run("cross_lane", {}, out);
  for (int lane = 0; lane < 64; ++lane) {
    const int column = lane % 16;
    const int left = column == 15 ? 0 : 101 + lane;
    const int expected[] = {100 + (lane ^ 5),
                            100 + (lane + 61) % 64,
                            100 + (lane ^ 4),
                            117,
                            100 + (lane ^ 3),
                            column < 2 ? -1 : 98 + lane,
                            column < 4 || column >= 12 ? left : -1,
                            lane / 16 % 2 == 1 ? 99 + lane - column : -1,
                            22 + lane};
    for (size_t row = 0; row < std::size(expected); ++row) {
      ASSERT_EQ(out[64 * row + lane], expected[row]) << "exchange " << row << ", lane " << lane;
    }
  }
}

}  // namespace
}  // namespace gpuqual::vnode
