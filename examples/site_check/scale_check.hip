// A site's own check: its kernel must be right, and fast enough.
#include <gpuqual/check.hpp>
#include <numeric>

using namespace gpuqual;

__global__ void scale(uint32_t* y, uint32_t factor, const uint32_t* x) {
  const size_t i = size_t{blockIdx.x} * blockDim.x + threadIdx.x;
  y[i] = factor * x[i];
}

GPUQUAL_CHECK(Site, Scale, .purpose = "Our scaling kernel is right and fast",
              .finding = kind::kSlowMemory, .measures = {"bandwidth"}, .units = {{"*", "GB/s"}}) {
  std::vector<uint32_t> input(check.by_budget(256 * kMiB, 8 * kMiB) / sizeof(uint32_t));
  std::iota(input.begin(), input.end(), 0);
  const auto factor = static_cast<uint32_t>(check.next_seed() | 1);
  const Buffer<uint32_t> x(input);
  Buffer<uint32_t> y(input.size());

  const auto poison = [&] { y.poison(); };
  const auto enqueue = [&] {
    scale<<<y.size() / 256, 256>>>(y.data(), factor, x.data());
    return hipGetLastError();
  };
  const auto compare = [&] {
    return compare_exact(y.download(), [&](size_t i) { return factor * input[i]; });
  };
  const Timing timing = time_verified(check, {poison, enqueue, compare});

  const Limit limit{.fail_below = 900, .source = "what our jobs need"};
  measure_rate(check, "bandwidth", 2e-9 * y.bytes(), "GB/s", timing, limit);
}
