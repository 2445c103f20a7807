// The rate of multiply-adds on the vector units, in each type.
#include "suites/performance/fma_rate.hpp"

namespace gpuqual {
namespace {

template <class T>
void check_vector_rate(Check& check, const FmaChains<T>& chains) {
  const TimedChains timed = time_chains(check, chains);
  measure_rate(check, "rate", timed.tera_operations, rate_unit(chains.precision), timed.timing,
               fma_limit(check.gpu(), chains.precision));
}

void check_packed_rate(Check& check, Precision precision, kernels::Packed type) {
  check_vector_rate<uint32_t>(
      check, {precision, numbers_in_word(type), std::bind_front(kernels::packed_chains, type),
              std::bind_front(kernels::packed_reference, type)});
}

}  // namespace

GPUQUAL_CHECK(Compute, FmaFp32, .purpose = "FP32 multiply-add rate", .finding = kind::kSlowCompute,
              .measures = {"rate"}, .units = {{"rate", "TFLOP/s"}}, .seconds = 0.2) {
  check_vector_rate(check, plain_chains<float>(Precision::kFp32));
}

GPUQUAL_CHECK(Compute, FmaFp64, .purpose = "FP64 multiply-add rate", .finding = kind::kSlowCompute,
              .measures = {"rate"}, .units = {{"rate", "TFLOP/s"}}, .seconds = 0.2) {
  check_vector_rate(check, plain_chains<double>(Precision::kFp64));
}

GPUQUAL_CHECK(Compute, FmaFp16, .purpose = "Packed FP16 multiply-add rate",
              .level = Level::kStandard, .finding = kind::kSlowCompute, .measures = {"rate"},
              .units = {{"rate", "TFLOP/s"}}, .seconds = 0.2) {
  check_packed_rate(check, Precision::kFp16, kernels::Packed::kFp16);
}

GPUQUAL_CHECK(Compute, DotInt8, .purpose = "INT8 dot product rate", .level = Level::kStandard,
              .finding = kind::kSlowCompute, .measures = {"rate"}, .units = {{"rate", "TOP/s"}},
              .seconds = 0.2) {
  if (!check.architecture().vector_rates.contains("int8"))
    check.skip(check.gpu().gfx + " has no dot product instructions");
  check_packed_rate(check, Precision::kInt8, kernels::Packed::kInt8);
}

}  // namespace gpuqual
