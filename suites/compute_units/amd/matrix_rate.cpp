#include "suites/compute_units/amd/matrix_rate.hpp"

#include <limits>

#include "core/base/text.hpp"
#include "fixtures/hip/buffer.hpp"
#include "fixtures/workloads/timed_kernel.hpp"
#include "kernels/random.hpp"

namespace gpuqual {
namespace {

const char* matrix_unit(kernels::NumberType type) {
  return type == kernels::NumberType::kInt8 ? "TOP/s" : "TFLOP/s";
}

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

}  // namespace

std::optional<Limit> matrix_limit(const Gpu& gpu, kernels::NumberType type) {
  const Architecture& known = architecture_of(gpu.gfx);
  const auto peak = peak_tera_operations(gpu, known.matrix_rates, lower_case(to_string(type)));
  return limit_from_peak(peak, matrix_unit(type), known.matrix_shares);
}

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
  // At its power cap, a healthy GPU's clock depends on its silicon and its cooling.
  measure_rate(check, "rate", 1e-12 * operations, matrix_unit(type),
               time(check, type, problem, blocks, rounds), matrix_limit(check.gpu(), type),
               {.steadiness = Steadiness::kBySlot});
}

}  // namespace gpuqual
