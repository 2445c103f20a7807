// Holds a stream while the host queues work behind it, so that timing excludes the queueing.
#pragma once

#include <cstdint>
#include <vector>

#include "gpuqual/hip.hpp"

namespace gpuqual::kernels {

// Ends when *open, in coherent host memory, is no longer zero, or after a second or so at most.
hipError_t wait_at_gate(const int* open, hipStream_t stream);

// Lasts at least this many ticks of the clock that kernels read, on the null stream.
hipError_t spin_for_ticks(uint64_t ticks);
// The ticks that this clock may make in a second, in rising order. A GPU does not say which it has.
std::vector<double> possible_tick_rates();

}  // namespace gpuqual::kernels
