// A thread's running signature of its results, which is also the source of its next operands.
#pragma once

#include <cstdint>

#include "gpuqual/hip.hpp"

namespace gpuqual::kernels {

template <class To, class From>
GPUQUAL_HOST_DEVICE To same_bits(From from) {
  static_assert(sizeof(To) == sizeof(From));
  To to;
  __builtin_memcpy(&to, &from, sizeof to);
  return to;
}

class Digest {
 public:
  GPUQUAL_HOST_DEVICE Digest(uint32_t seed, uint32_t stream) : state_(seed) {
    fold(stream);
    draw();
  }

  // One to one in both the state and a 32-bit result, so a wrong bit always changes the state.
  template <class T>
  GPUQUAL_HOST_DEVICE void fold(T result) {
    if constexpr (sizeof(T) == sizeof(uint64_t)) {
      const auto bits = same_bits<uint64_t>(result);
      fold(static_cast<uint32_t>(bits));
      fold(static_cast<uint32_t>(bits >> 32));
    } else {
      const uint32_t product = (state_ ^ same_bits<uint32_t>(result)) * 0x9e3779b1U;
      state_ = product << 15 | product >> 17;
    }
  }

  GPUQUAL_HOST_DEVICE uint32_t draw() {
    fold(0x85ebca6bU);
    return state_;
  }
  GPUQUAL_HOST_DEVICE uint64_t draw_wide() {
    const uint64_t high = draw();
    return high << 32 | draw();
  }

  GPUQUAL_HOST_DEVICE uint32_t value() const { return state_; }

 private:
  uint32_t state_;
};

}  // namespace gpuqual::kernels
