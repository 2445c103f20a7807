// For every operator, the comparison that its check uses accepts a correctly rounded output and
// rejects one that is subtly wrong.
#include <gmock/gmock.h>

#include <algorithm>

#include "suites/operators/operator_families.hpp"
#include "suites/operators/operator_run.hpp"

namespace gpuqual {
namespace {

using kernels::Type;

// An operation's outputs as a perfect GPU would write them.
struct PerfectRun {
  explicit PerfectRun(const kernels::Operation& operation)
      : operation(operation),
        expected(kernels::expected_outputs(operation, kernels::random_inputs(operation, 7))) {
    for (size_t which = 0; which < expected.size(); ++which) {
      const Type type = operation.outputs[which].type;
      outputs.push_back({type, std::vector<std::byte>(expected[which].size() * bytes_of(type))});
      for (size_t i = 0; i < expected[which].size(); ++i) set(which, i, expected[which][i].value);
    }
  }

  void set(size_t which, size_t i, double value) const {
    const kernels::Tensor tensor = outputs[which].view();
    if (tensor.type == Type::kFp16) value = static_cast<double>(kernels::Half(value));
    tensor.store(i, static_cast<float>(value));
  }

  // Moves elements by 1e-4 of the output's largest, and in FP16 by one step of the type more.
  void nudge(size_t which, size_t first, size_t end, int direction) const {
    double largest = 0;
    for (const auto& element : expected[which])
      largest = std::max(largest, std::abs(element.value));
    const double step = outputs[which].type == Type::kFp16 ? 0x1p-10 : 0;
    for (size_t i = first; i < end; ++i) {
      const double value = expected[which][i].value;
      set(which, i, value + direction * (1e-4 * largest + step * std::abs(value)));
    }
  }

  Comparison compare() const { return compare_outputs(operation, expected, outputs); }

  const kernels::Operation& operation;
  std::vector<kernels::Expected> expected;
  std::vector<kernels::HostTensor> outputs;
};

class OperatorComparison : public testing::TestWithParam<size_t> {
 protected:
  template <class Try>
  void for_each_operation(const Try& attempt) const {
    for (const Type type : kOperatorTypes) {
      const auto operations =
          operator_families()[GetParam()].operations(type, OperatorScale::kSmall);
      ASSERT_FALSE(operations.empty());
      for (const kernels::Operation& operation : operations) {
        SCOPED_TRACE(describe(operation));
        attempt(PerfectRun(operation));
      }
    }
  }

  // spoil(run, output, size) damages one output, and returns the elements that it made wrong.
  template <class Spoil>
  void expect_rejection(const Spoil& spoil) const {
    for_each_operation([&](const PerfectRun& perfect) {
      for (size_t which = 0; which < perfect.outputs.size(); ++which) {
        PerfectRun run = perfect;
        const auto [first, count] = spoil(run, which, run.outputs[which].size());
        const Comparison comparison = run.compare();
        EXPECT_FALSE(comparison.passed());
        ASSERT_EQ(comparison.wrong, count) << run.operation.outputs[which].name;
        EXPECT_EQ(comparison.examples.front().index, first);
        EXPECT_EQ(comparison.remark, "the output is " + run.operation.outputs[which].name);
      }
    });
  }
};

using Stretch = std::pair<size_t, size_t>;  // first, count

TEST_P(OperatorComparison, AcceptsACorrectlyRoundedOutputAndComparesAllOfIt) {
  for_each_operation([](const PerfectRun& run) {
    size_t elements = 0;
    for (const kernels::TensorSpec& spec : run.operation.outputs) elements += spec.size();
    const Comparison comparison = run.compare();
    EXPECT_TRUE(comparison.passed()) << comparison.describe();
    EXPECT_EQ(comparison.compared, elements);
  });
}

TEST_P(OperatorComparison, RejectsOneElementThatIsALittleTooLarge) {
  expect_rejection([](PerfectRun& run, size_t which, size_t size) {
    run.nudge(which, size / 2, size / 2 + 1, +1);
    return Stretch(size / 2, 1);
  });
}

TEST_P(OperatorComparison, RejectsEveryElementThatIsALittleTooSmall) {
  expect_rejection([](PerfectRun& run, size_t which, size_t size) {
    run.nudge(which, 0, size, -1);
    return Stretch(0, size);
  });
}

TEST_P(OperatorComparison, RejectsANan) {
  expect_rejection([](PerfectRun& run, size_t which, size_t size) {
    run.set(which, size / 3, NAN);
    return Stretch(size / 3, 1);
  });
}

TEST_P(OperatorComparison, RejectsATailThatStillHoldsPoison) {
  expect_rejection([](PerfectRun& run, size_t which, size_t size) {
    const size_t tail = std::min<size_t>(size, 3);
    kernels::HostTensor& output = run.outputs[which];
    std::fill_n(output.bytes.rbegin(), tail * bytes_of(output.type), std::byte{0xff});
    return Stretch(size - tail, tail);
  });
}

INSTANTIATE_TEST_SUITE_P(Family, OperatorComparison,
                         testing::Range<size_t>(0, operator_families().size()),
                         [](const testing::TestParamInfo<size_t>& family) {
                           std::string name = operator_families()[family.param].name;
                           std::erase(name, '.');
                           return name;
                         });

bool admits(kernels::Bounded expected, Type type, float actual) {
  const kernels::Operation operation{.outputs = {{"y", type, {1}}}};
  const kernels::HostTensor output{type, std::vector<std::byte>(bytes_of(type))};
  output.view().store(0, actual);
  return compare_outputs(operation, {{expected}}, {output}).passed();
}

TEST(OutputElement, MustBeExactWhereNothingRounds) {
  EXPECT_TRUE(admits(1.0, Type::kFp32, 1));
  EXPECT_FALSE(admits(1.0, Type::kFp32, std::nextafter(1.0F, 0.0F)));
  EXPECT_FALSE(admits(1.0, Type::kFp16, 1 - 0x1p-11));
}

TEST(OutputElement, MayRoundEitherWayOnlyNearATie) {
  EXPECT_TRUE(admits({1 + 0x1p-11, 1e-7}, Type::kFp16, 1));
  EXPECT_TRUE(admits({1 + 0x1p-11, 1e-7}, Type::kFp16, 1 + 0x1p-10));
  EXPECT_FALSE(admits({1 + 0x1p-11 - 1e-6, 1e-7}, Type::kFp16, 1 + 0x1p-10));
}

TEST(OutputElement, MayRoundToAnFp16SubnormalButNotBeFlushed) {
  EXPECT_TRUE(admits({1.4 * 0x1p-24, 1e-14}, Type::kFp16, 0x1p-24));
  EXPECT_FALSE(admits({1.4 * 0x1p-24, 1e-14}, Type::kFp16, 0));
}

TEST(OutputElement, NeverMatchesAReferenceThatSaysNothing) {
  EXPECT_FALSE(admits({}, Type::kFp32, 0));
  EXPECT_FALSE(admits({0, INFINITY}, Type::kFp32, 0));
}

}  // namespace
}  // namespace gpuqual
