#include "suites/performance/amd/timed_sgemm.hpp"

#include <limits>

#include "fixtures/workloads/timed_kernel.hpp"

namespace gpuqual {
namespace {

// Primes, so that no tile of a kernel looks like its neighbours.
constexpr unsigned kDistinctRowsOfA = 61;
constexpr unsigned kDistinctRowsOfB = 67;
constexpr auto kSgemmFormat = kernels::standard_format(kernels::NumberType::kFp32);

std::vector<float> repeated_rows(const kernels::GemmOperand& rows, size_t elements) {
  std::vector<float> matrix(elements);
  for (size_t i = 0; i < elements; ++i) {
    matrix[i] = static_cast<float>(rows.values[i % rows.values.size()]);
  }
  return matrix;
}

}  // namespace

TimedSgemm::TimedSgemm(Check& check)
    : check_(check),
      shape_(check.by_budget<kernels::GemmShape>({4096, 4096, 1024}, {128, 192, 32})),
      a_rows_(kSgemmFormat, kDistinctRowsOfA, shape_.k, check.next_seed()),
      b_rows_(kSgemmFormat, kDistinctRowsOfB, shape_.k, check.next_seed()),
      products_(gemm_reference({kDistinctRowsOfA, kDistinctRowsOfB, shape_.k}, a_rows_, b_rows_)),
      a_(repeated_rows(a_rows_, size_t{shape_.m} * shape_.k)),
      b_(repeated_rows(b_rows_, size_t{shape_.n} * shape_.k)),
      c_(size_t{shape_.m} * shape_.n) {}

// The bound is GemmProblem's.
Comparison TimedSgemm::compare() const {
  const double share = 2.0 * shape_.k * std::numeric_limits<float>::epsilon();
  return compare_near(c_.download(), [&](size_t i) {
    const size_t row = i / shape_.n % kDistinctRowsOfA;
    const size_t column = i % shape_.n % kDistinctRowsOfB;
    return Approximately{products_[row * kDistinctRowsOfB + column],
                         share * a_rows_.row_norms[row] * b_rows_.row_norms[column]};
  });
}

double TimedSgemm::rate(const std::string& name, const std::function<hipError_t()>& multiply) {
  const Timing timing =
      time_verified(check_, {[&] { c_.poison(); }, multiply, [&] { return compare(); }});
  const double tflops = 2e-12 * shape_.m * shape_.n * shape_.k / timing.seconds;
  check_.measure(name, tflops, "TFLOP/s");
  return tflops;
}

}  // namespace gpuqual
