// The matrix cores: their part of the screen for silent corruption, and GEMM and their rate in
// each type.
#include "core/base/text.hpp"
#include "kernels/amd/matrix.hpp"
#include "suites/compute_units/amd/matrix_rate.hpp"
#include "suites/compute_units/gemm.hpp"
#include "suites/compute_units/screen.hpp"

namespace gpuqual {
namespace {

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

GPUQUAL_CHECK(Screen, Matrix,
              .purpose = "Every CU's matrix cores agree with the CPU and with each other",
              .finding = kind::kSilentCorruption,
              .measures = {"*: CUs reached", "*: SIMDs reached"}) {
  const kernels::MatrixCores cores = require_matrix_cores(check);
  const auto reference = std::bind_front(kernels::coarse_matrix_signatures, cores);
  run_screen(check, {"matrix cores, exact sums", kernels::screen_matrix_coarse, reference,
                     check.by_budget(128U, 1U)});
  run_screen(check, {"matrix cores, rounded sums", kernels::screen_matrix_dense, nullptr,
                     check.by_budget(1024U, 1U)});
}

}  // namespace gpuqual
