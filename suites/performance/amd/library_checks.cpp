// When a card multiplies matrices slowly, either its silicon is slow or the library is.
#include <limits>

#include "fixtures/check/amd/refusal.hpp"
#include "fixtures/check/check.hpp"
#include "fixtures/workloads/timed_kernel.hpp"
#include "gpuqual/buffer.hpp"
#include "kernels/gemm.hpp"
#include "suites/performance/amd/rocblas.hpp"
#include "suites/performance/fma_rate.hpp"

namespace gpuqual {
namespace {

// A and B repeat a few dozen random rows, which keeps the reference small.
class TimedSgemm {
 public:
  explicit TimedSgemm(Check& check);

  kernels::GemmArguments arguments() const { return {shape_, a_.data(), b_.data(), c_.data()}; }

  // Records and returns the TFLOP/s of `multiply`, which enqueues the product on the null stream.
  double rate(const std::string& name, const std::function<hipError_t()>& multiply);

 private:
  Comparison compare() const;

  Check& check_;
  kernels::GemmShape shape_;
  kernels::GemmOperand a_rows_, b_rows_;
  std::vector<double> products_;
  Buffer<float> a_, b_, c_;
};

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

// rocBLAS aborts on a GPU for which it has no kernels, so a child process goes first.
std::optional<std::string> why_rocblas_fails(Check& check, const std::string& file) {
  return why_it_dies(check, "try rocBLAS", [&] {
    const Buffer<float> one(std::vector<float>{1.0F});
    const Buffer<float> product(1);
    Rocblas(file).sgemm({{1, 1, 1}, one.data(), one.data(), product.data()});
    HIP_CHECK(hipDeviceSynchronize());
  });
}

}  // namespace

GPUQUAL_CHECK(Library, Sgemm, .purpose = "rocBLAS multiplies at least as fast as a plain kernel",
              .level = Level::kStandard, .finding = kind::kSlowLibrary,
              .measures = {"multiply-adds", "plain GEMM", "rocBLAS"}, .units = {{"*", "TFLOP/s"}},
              .seconds = 5) {
  const std::optional<std::string> file = Rocblas::find();
  if (!file) check.skip("rocBLAS is not installed");
  check.note("library", *file);
  if (const auto reason = why_rocblas_fails(check, *file)) {
    return check.warn("rocBLAS does not work on this GPU: " + *reason);
  }
  const Rocblas rocblas(*file);
  TimedSgemm sgemm(check);
  const TimedChains chains = time_chains(check, plain_chains<float>(Precision::kFp32));
  const double fma = chains.tera_operations / chains.timing.seconds;
  const std::optional<Breach> slow_silicon = check.measure_and_return_breach(
      {"multiply-adds", fma, "TFLOP/s"}, slow_silicon_limit(check.gpu()));
  const double plain = sgemm.rate("plain GEMM", [&] {
    return kernels::vector_gemm(kernels::NumberType::kFp32, sgemm.arguments());
  });
  const double library = sgemm.rate("rocBLAS", [&] {
    rocblas.sgemm(sgemm.arguments());
    return hipSuccess;
  });

  const Gpu& gpu = check.gpu();
  const std::string figures = fmt::format(
      "rocBLAS reaches {:.3g} TFLOP/s, a plain GEMM {:.3g} and multiply-adds {:.3g} on {} ({}, PCI "
      "id {:04x})",
      library, plain, fma, gpu.name, gpu.gfx, gpu.device_id);
  check.warn_unless(library >= 0.75 * plain, "the library is slow: " + figures);

  if (slow_silicon) {
    check.warn(fmt::format("the silicon is slow: {}; {}", slow_silicon->message, figures),
               kind::kSlowCompute);
  }
}

}  // namespace gpuqual
