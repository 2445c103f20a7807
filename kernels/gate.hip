#include "kernels/gate.hpp"
#include "kernels/launch.hpp"

namespace gpuqual::kernels {
namespace {

__global__ void gate_kernel(const volatile int* open) {
  const uint64_t start = steady_ticks();
  while (*open == 0 && steady_ticks() - start < kMostSteadyTicksPerSecond / 4) nap();
}

__global__ void spin_kernel(uint64_t ticks) {
  const uint64_t start = steady_ticks();
  while (steady_ticks() - start < ticks) nap();
}

}  // namespace

hipError_t spin_for_ticks(uint64_t ticks) { return launch(spin_kernel, {1, 1}, ticks); }

std::vector<double> possible_tick_rates() {
  return {std::begin(kSteadyTickRates), std::end(kSteadyTickRates)};
}

hipError_t wait_at_gate(const int* open, hipStream_t stream) {
  return launch(gate_kernel, {1, 1, stream}, open);
}

}  // namespace gpuqual::kernels
