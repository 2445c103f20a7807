#include "suites/performance/amd/rocblas.hpp"

#include <dlfcn.h>
#include <fmt/format.h>

#include <stdexcept>

#include "core/node/sysfs.hpp"

namespace gpuqual {
namespace {

template <class Function>
void bind_rocblas(void* library, const char* name, Function*& function) {
  function = reinterpret_cast<Function*>(dlsym(library, name));
  if (function == nullptr) throw std::runtime_error(dlerror());
}

void check_rocblas(int status, const char* call) {
  if (status != 0) throw std::runtime_error(fmt::format("status {} from {}", status, call));
}

}  // namespace

std::optional<std::string> Rocblas::find() {
  if (const char* named = getenv("GPUQUAL_ROCBLAS")) {
    return *named != '\0' ? std::optional<std::string>(named) : std::nullopt;
  }
  Dl_info hip{};
  if (dladdr(dlsym(RTLD_DEFAULT, "hipInit"), &hip) == 0) return std::nullopt;
  for (const sysfs::Path& file : list_folder(sysfs::Path(hip.dli_fname).parent_path())) {
    if (file.filename().string().starts_with("librocblas.so")) return file;
  }
  return std::nullopt;
}

Rocblas::Rocblas(const std::string& file) : library_(dlopen(file.c_str(), RTLD_NOW)) {
  if (library_ == nullptr) throw std::runtime_error(dlerror());
  int (*create)(void**) = nullptr;
  bind_rocblas(library_, "rocblas_create_handle", create);
  bind_rocblas(library_, "rocblas_destroy_handle", destroy_);
  bind_rocblas(library_, "rocblas_sgemm", sgemm_);
  check_rocblas(create(&handle_), "rocblas_create_handle");
}

Rocblas::~Rocblas() { destroy_(handle_); }

// BLAS stores columns, so it sees each matrix transposed and is asked for C' = B A'.
void Rocblas::sgemm(const kernels::GemmArguments& gemm) const {
  constexpr int kAsItIs = 111;
  constexpr int kTransposed = 112;
  constexpr float kOne = 1;
  constexpr float kZero = 0;
  const auto m = static_cast<int>(gemm.shape.m);
  const auto n = static_cast<int>(gemm.shape.n);
  const auto k = static_cast<int>(gemm.shape.k);
  check_rocblas(sgemm_(handle_, kTransposed, kAsItIs, n, m, k, &kOne, gemm.b, k, gemm.a, k, &kZero,
                       gemm.c, n),
                "rocblas_sgemm");
}

}  // namespace gpuqual
