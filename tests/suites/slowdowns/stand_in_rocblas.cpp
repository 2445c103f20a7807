// The three functions of rocBLAS that gpuqual calls. STAND_IN_ROCBLAS can make them `slow`, `wrong`
// or `abort`.
#include <cstdio>
#include <cstdlib>
#include <string_view>

#include "kernels/gemm.hpp"

namespace {

constexpr int kInvalidValue = 11;

bool behaves(std::string_view how) {
  const char* chosen = std::getenv("STAND_IN_ROCBLAS");
  return chosen != nullptr && chosen == how;
}

}  // namespace

extern "C" int rocblas_create_handle(void** handle) {
  *handle = handle;
  return 0;
}

extern "C" int rocblas_destroy_handle(void* /*handle*/) { return 0; }

// Only C = A' B, without gaps. In rows, that is the kernel's product with A and B exchanged.
extern "C" int rocblas_sgemm(void* /*handle*/, int a_is, int b_is, unsigned m, unsigned n,
                             unsigned k, const float* alpha, const float* a, unsigned lda,
                             const float* b, unsigned ldb, const float* beta, float* c,
                             unsigned ldc) {
  using namespace gpuqual::kernels;
  if (behaves("abort")) {
    std::fputs("no kernels for this GPU\n", stderr);
    std::abort();
  }
  if (a_is != 112 || b_is != 111 || *alpha != 1 || *beta != 0 || lda != k || ldb != k || ldc != m) {
    return kInvalidValue;
  }
  const GemmArguments gemm{{n, m, behaves("wrong") ? k - 1 : k}, b, a, c};
  for (int i = 0; i < (behaves("slow") ? 10 : 1); ++i) {
    if (vector_gemm(NumberType::kFp32, gemm) != hipSuccess) return kInvalidValue;
  }
  return 0;
}
