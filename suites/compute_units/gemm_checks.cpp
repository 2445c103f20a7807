// GEMM on the vector units.
#include "suites/compute_units/gemm.hpp"

namespace gpuqual {
namespace {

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
}  // namespace gpuqual
