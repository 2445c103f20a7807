// GEMM on the vector units.
#include <algorithm>
#include <limits>

#include "core/base/text.hpp"
#include "gpuqual/buffer.hpp"
#include "kernels/random.hpp"
#include "suites/compute_units/gemm.hpp"

namespace gpuqual {
namespace {

template <class Sum>
Comparison attempt_gemm(const GemmProblem& problem, kernels::GemmShape shape,
                        kernels::NumberType type, GemmKernel kernel) {
  const Buffer<uint64_t> a(problem.a().words);
  const Buffer<uint64_t> b(problem.b().words);
  Buffer<Sum> c(problem.output_size());
  c.poison();
  HIP_CHECK(kernel(type, {shape, a.data(), b.data(), c.data()}));
  return problem.compare(c.download());
}

void check_vector_gemm(Check& check, kernels::NumberType type) {
  check_gemm(check, type, standard_format(type), kernels::vector_gemm);
}

[[maybe_unused]] const bool kVectorGemmsAreRegistered = [] {
  using enum kernels::NumberType;
  for (const auto type : {kFp64, kFp32, kFp16, kInt8}) {
    register_gemm("Vector", type, check_vector_gemm);
  }
  return true;
}();

}  // namespace

GemmProblem::GemmProblem(kernels::NumberFormat format, kernels::GemmShape shape, uint64_t seed)
    : shape_(shape),
      a_(format, shape.m, shape.k, kernels::random_bits(seed, 0)),
      b_(format, shape.n, shape.k, kernels::random_bits(seed, 1)),
      product_(gemm_reference(shape, a_, b_)) {}

// A sum of k products, in any order, is off by at most k roundings of the sum of their magnitudes,
// which the product of the two rows' norms bounds. Each rounding counts as a whole epsilon, since
// matrix cores may truncate, and as much again covers the reference's own. For integers it is 0.
template <class Sum>
Comparison GemmProblem::compare(const std::vector<Sum>& output) const {
  const double share = 2.0 * shape_.k * std::numeric_limits<Sum>::epsilon();
  const std::span<const Sum> c(output.data(), product_.size());
  Comparison comparison = compare_near(c, [&](size_t i) {
    return Approximately{product_[i],
                         share * a_.row_norms[i / shape_.n] * b_.row_norms[i % shape_.n]};
  });
  const auto guard = std::as_bytes(std::span(output).subspan(c.size()));
  if (std::ranges::any_of(guard, [](std::byte b) { return b != std::byte{0xff}; })) {
    comparison.remark = "memory after the end of C was written";
  }
  return comparison;
}
template Comparison GemmProblem::compare(const std::vector<double>&) const;
template Comparison GemmProblem::compare(const std::vector<float>&) const;
template Comparison GemmProblem::compare(const std::vector<int32_t>&) const;

void check_gemm(Check& check, kernels::NumberType type, kernels::NumberFormat format,
                GemmKernel kernel) {
  using kernels::GemmShape;
  const auto attempt = type == kernels::NumberType::kFp64   ? attempt_gemm<double>
                       : type == kernels::NumberType::kInt8 ? attempt_gemm<int32_t>
                                                            : attempt_gemm<float>;
  for (const GemmShape shape : {GemmShape{1, 1, 1},
                                {17, 33, 5},
                                check.by_budget<GemmShape>({256, 256, 256}, {64, 64, 32}),
                                check.by_budget<GemmShape>({67, 61, 1031}, {19, 13, 131}),
                                check.by_budget<GemmShape>({1283, 1279, 67}, {131, 67, 37})}) {
    const GemmProblem problem(format, shape, check.next_seed());
    check.verify(fmt::format("{} GEMM M{} N{} K{}", to_string(type), shape.m, shape.n, shape.k),
                 [&] { return attempt(problem, shape, type, kernel); });
  }
}

void register_gemm(const std::string& units, kernels::NumberType type,
                   void (*body)(Check&, kernels::NumberType), const char* file, int line) {
  const std::string name = to_string(type);
  register_check(
      "Gemm." + units + name.front() + lower_case(name.substr(1)),
      {.purpose = fmt::format("{} matrix products on the {} units agree with the CPU", name,
                              lower_case(units)),
       .level = Level::kStandard},
      [=](Check& check) { body(check, type); }, file, line);
}

}  // namespace gpuqual
