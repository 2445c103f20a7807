// The matrix cores: their part of the screen for silent corruption, and GEMM and their rate in
// each type.
#include <limits>

#include "core/base/text.hpp"
#include "fixtures/workloads/timed_kernel.hpp"
#include "gpuqual/buffer.hpp"
#include "kernels/amd/matrix.hpp"
#include "kernels/random.hpp"
#include "suites/compute_units/amd/matrix_rate.hpp"
#include "suites/compute_units/gemm.hpp"
#include "suites/compute_units/screen.hpp"

namespace gpuqual {
namespace {

std::string rate_key(kernels::NumberType type) { return lower_case(to_string(type)); }

template <class Sum>
Timing time_matrix_rate(Check& check, kernels::NumberType type, const MatrixRateProblem& problem,
                        unsigned blocks, int rounds) {
  const Buffer<uint64_t> operands(problem.operands());
  Buffer<Sum> sums(size_t{blocks} * kernels::kRateWavesPerBlock * kernels::kRateSumsPerWave);
  return time_verified(
      check,
      {.poison = [&] { sums.poison(); },
       .enqueue = [&] { return matrix_rate(type, operands.data(), sums.data(), blocks, rounds); },
       .compare = [&] { return problem.compare(sums.download()); }});
}

kernels::MatrixCores require_matrix_cores(Check& check) {
  const kernels::MatrixCores cores = matrix_cores_of(check.gpu());
  if (cores == kernels::MatrixCores::kNone) check.skip(check.gpu().gfx + " has no matrix cores");
  return cores;
}

kernels::MatrixCores require_matrix_type(Check& check, kernels::NumberType type) {
  const kernels::MatrixCores cores = require_matrix_cores(check);
  if (mfma_elements_per_lane(cores, type) == 0) {
    check.skip(fmt::format("the matrix cores of {} lack {}", check.gpu().gfx, to_string(type)));
  }
  return cores;
}

void check_matrix_gemm(Check& check, kernels::NumberType type) {
  check_gemm(check, type, mfma_format(require_matrix_type(check, type), type),
             kernels::matrix_gemm);
}

void register_matrix_rate(kernels::NumberType type) {
  const std::string name = to_string(type);
  register_check("Matrix." + name.substr(0, 1) + lower_case(name.substr(1)),
                 {.purpose = name + " rate of the matrix cores",
                  .level = Level::kStandard,
                  .finding = kind::kSlowCompute,
                  .measures = {"rate"},
                  .units = {{"rate", rate_unit(rate_key(type))}},
                  .seconds = 0.3},
                 [=](Check& check) {
                   require_matrix_type(check, type);
                   measure_matrix_rate(check, type);
                 });
}

[[maybe_unused]] const bool kMatrixChecksAreRegistered = [] {
  for (const kernels::NumberType type : kernels::kNumberTypes) {
    register_gemm("Matrix", type, check_matrix_gemm);
    register_matrix_rate(type);
  }
  return true;
}();

}  // namespace

MatrixRateProblem::MatrixRateProblem(kernels::MatrixCores cores, kernels::NumberType type,
                                     int rounds, uint64_t seed)
    : rounds_(rounds),
      depth_(kernels::kMfmaParts * mfma_elements_per_lane(cores, type)),
      operands_(size_t{2} * kernels::kRateTiles * kernels::kRateLanes) {
  for (size_t i = 0; i < operands_.size(); ++i) {
    operands_[i] = mfma_format(cores, type).dense(kernels::random_bits(seed, i));
  }
  one_round_ = matrix_rate_reference(cores, type, operands_);
}

double MatrixRateProblem::operations_per_wave() const {
  return 2.0 * kernels::kRateSumsPerWave * depth_ * kernels::kRateTiles * kernels::kRateTiles *
         rounds_;
}

// In round r, each of a running sum's additions is off by at most an epsilon of r rounds'
// magnitude, since matrix cores may truncate. As much again covers the reference and the last sums.
template <class Sum>
Comparison MatrixRateProblem::compare(const std::vector<Sum>& sums) const {
  const double additions = kernels::kRateTiles * depth_;
  const double share = additions * rounds_ * (rounds_ + 1) * std::numeric_limits<Sum>::epsilon();
  const std::span<const Sum> first_wave(sums.data(), one_round_.size());
  Comparison comparison = compare_near(first_wave, [&](size_t i) {
    return Approximately{rounds_ * one_round_[i].value, share * one_round_[i].magnitude};
  });
  comparison.merge(compare_exact(
      std::span(sums).subspan(first_wave.size()),
      [&](size_t i) { return first_wave[i % kernels::kRateSumsPerWave]; }, first_wave.size()));
  return comparison;
}
template Comparison MatrixRateProblem::compare(const std::vector<float>&) const;

void measure_matrix_rate(Check& check, kernels::NumberType type) {
  using kernels::NumberType;
  const unsigned blocks = check.gpu().compute_units * check.by_budget(16, 1);
  const int rounds = check.by_budget(256, 12);
  const MatrixRateProblem problem(matrix_cores_of(check.gpu()), type, rounds, check.next_seed());
  const auto time = type == NumberType::kFp64   ? time_matrix_rate<double>
                    : type == NumberType::kInt8 ? time_matrix_rate<int32_t>
                                                : time_matrix_rate<float>;
  const double operations = problem.operations_per_wave() * kernels::kRateWavesPerBlock * blocks;
  measure_rate(check, "rate", 1e-12 * operations, rate_unit(rate_key(type)),
               time(check, type, problem, blocks, rounds),
               matrix_limit(check.gpu(), rate_key(type)));
}

GPUQUAL_CHECK(Screen, Matrix,
              .purpose = "Every CU's matrix cores agree with the CPU and with each other",
              .finding = kind::kSilentCorruption,
              .measures = {"*: CUs reached", "*: SIMDs reached"},
              .units = {{"*: CUs reached", "CUs"}, {"*: SIMDs reached", "SIMDs"}}) {
  const kernels::MatrixCores cores = require_matrix_cores(check);
  const auto reference = std::bind_front(kernels::coarse_matrix_signatures, cores);
  run_screen(check, {"matrix cores, exact sums", kernels::screen_matrix_coarse, reference,
                     check.by_budget(128U, 1U)});
  run_screen(check, {"matrix cores, rounded sums", kernels::screen_matrix_dense, nullptr,
                     check.by_budget(1024U, 1U)});
}

}  // namespace gpuqual
