// The judge of GEMM admits honest rounding and rejects a subtly wrong product.
#include "suites/compute_units/gemm.hpp"

#include <gmock/gmock.h>

#include <bit>

#include "kernels/amd/matrix_cores.hpp"
#include "kernels/half.hpp"
#include "suites/compute_units/amd/matrix_rate.hpp"

namespace gpuqual {
namespace {

using kernels::NumberType;

// The longest sum that the checks use, where the tolerance is widest.
constexpr kernels::GemmShape kLongSum{5, 7, 1031};

template <class Sum>
std::vector<Sum> poisoned_output(const GemmProblem& problem) {
  std::vector<Sum> output(problem.output_size());
  std::memset(output.data(), 0xff, output.size() * sizeof(Sum));
  return output;
}

// As a plain kernel would compute it, from the first `terms` terms.
template <class Sum>
std::vector<Sum> product_in(const GemmProblem& problem, unsigned terms = kLongSum.k) {
  const auto [m, n, k] = kLongSum;
  std::vector<Sum> output = poisoned_output<Sum>(problem);
  for (unsigned i = 0; i < m * n; ++i) {
    output[i] = 0;
    for (unsigned term = 0; term < terms; ++term) {
      output[i] += static_cast<Sum>(problem.a().values[i / n * k + term]) *
                   static_cast<Sum>(problem.b().values[i % n * k + term]);
    }
  }
  return output;
}

template <class Sum>
void expect_sharp_judgement(NumberType type, Sum small_error) {
  SCOPED_TRACE(to_string(type));
  const GemmProblem problem(standard_format(type), kLongSum, 7);
  const std::vector<Sum> right = product_in<Sum>(problem);
  const size_t last = kLongSum.m * kLongSum.n - 1;
  EXPECT_TRUE(problem.compare(right).passed());

  const auto with = [&](size_t index, Sum value) {
    std::vector<Sum> output = right;
    output[index] = value;
    return problem.compare(output);
  };
  const Comparison one_off = with(11, right[11] + small_error);
  ASSERT_EQ(one_off.wrong, 1);
  EXPECT_EQ(one_off.examples.front().index, 11);
  EXPECT_EQ(with(last, poisoned_output<Sum>(problem)[last]).wrong, 1) << "an unwritten tail";
  EXPECT_FALSE(with(last + 1, 0).passed()) << "a write beyond the end";
  EXPECT_FALSE(problem.compare(product_in<Sum>(problem, kLongSum.k - 1)).passed()) << "a lost term";
  if constexpr (std::is_floating_point_v<Sum>) {
    EXPECT_EQ(with(3, NAN).wrong, 1);
  }
}

TEST(GemmJudge, RejectsSubtleErrorsInFp64) { expect_sharp_judgement(NumberType::kFp64, 1e-9); }

TEST(GemmJudge, RejectsSubtleErrorsInInt8) { expect_sharp_judgement(NumberType::kInt8, 1); }

TEST(GemmJudge, RejectsSubtleErrorsInTheTypesSummedInFp32) {
  for (const NumberType type : {NumberType::kFp32, NumberType::kFp16, NumberType::kBf16}) {
    expect_sharp_judgement(type, 0.25F);
  }
  expect_sharp_judgement(NumberType::kFp8, 0.25F);
}

TEST(NumberFormats, AgreeWithTheCpusOwnTypes) {
  for (const uint64_t random : {0UL, ~0UL, 0x9e3779b97f4a7c15UL}) {
    const auto word = [&](NumberType type) { return standard_format(type).dense(random); };
    const auto value = [&](NumberType type, int position) {
      return standard_format(type).value(word(type), position);
    };
    using enum NumberType;
    EXPECT_EQ(value(kFp64, 0), std::bit_cast<double>(word(kFp64)));
    EXPECT_EQ(value(kFp32, 1), std::bit_cast<float>(static_cast<uint32_t>(word(kFp32) >> 32)));
    EXPECT_EQ(value(kFp16, 2), kernels::widen_half_on_cpu(word(kFp16) >> 32));
    EXPECT_EQ(value(kBf16, 0), std::bit_cast<float>(static_cast<uint32_t>(word(kBf16) << 16)));
    EXPECT_EQ(value(kInt8, 7), static_cast<int8_t>(random >> 56));
  }
}

TEST(NumberFormats, Fp8IsFnuzOnGfx942AndOcpOnGfx950) {
  const auto fp8_of = [](const char* gfx) {
    return mfma_format(matrix_cores_of({.gfx = gfx}), NumberType::kFp8);
  };
  EXPECT_EQ(fp8_of("gfx942").value(0x7f, 0), 240);
  EXPECT_EQ(fp8_of("gfx950").value(0x7e, 0), 448);
  EXPECT_EQ(fp8_of("gfx942").coarse(0) & 0xff, 0x40);
  EXPECT_EQ(fp8_of("gfx950").coarse(0) & 0xff, 0x38);
}

}  // namespace
}  // namespace gpuqual
