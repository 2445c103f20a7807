// When a card multiplies matrices slowly, either its silicon is slow or the library is.
#include "fixtures/check/amd/refusal.hpp"
#include "suites/performance/amd/rocblas.hpp"
#include "suites/performance/amd/timed_sgemm.hpp"
#include "suites/performance/fma_rate.hpp"

namespace gpuqual {
namespace {

// rocBLAS aborts on a GPU for which it has no kernels, so a child process goes first.
std::optional<std::string> why_rocblas_fails(Check& check, const std::string& file) {
  return why_it_dies(check, "try rocBLAS", [&] {
    const Buffer<float> one(std::vector{1.0F});
    const Buffer<float> product(1);
    Rocblas(file).sgemm({{1, 1, 1}, one.data(), one.data(), product.data()});
    HIP_CHECK(hipDeviceSynchronize());
  });
}

}  // namespace

GPUQUAL_CHECK(Library, Sgemm, .purpose = "rocBLAS multiplies at least as fast as a plain kernel",
              .level = Level::kStandard, .finding = kind::kSlowLibrary,
              .measures = {"multiply-adds", "plain GEMM", "rocBLAS"}, .seconds = 5) {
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
  check.measure("multiply-adds", fma, "TFLOP/s");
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

  if (const auto limit = fma_limit(gpu, Precision::kFp32); limit && fma < limit->warn_below) {
    check.warn(fmt::format("the silicon is slow, by a floor {}: {}", limit->source, figures),
               kind::kSlowCompute);
  }
}

}  // namespace gpuqual
