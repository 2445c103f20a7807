// A pointer chase: one thread follows a chain of links, so that each load waits for the last.
#pragma once

#include <cstdint>

#include "gpuqual/hip.hpp"

namespace gpuqual::kernels {

// One link in each cache line, holding the byte offset of the next. They form a single cycle.
struct LinkChain {
  static constexpr uint32_t kLineBytes = 128;

  uint64_t bytes;  // a power of two, up to 4 GiB
  uint64_t seed;

  GPUQUAL_HOST_DEVICE uint32_t lines() const { return bytes / kLineBytes; }

  // Keeps even a corrupted link inside the buffer.
  GPUQUAL_HOST_DEVICE uint32_t mask() const { return bytes - kLineBytes; }

  // A congruential generator whose multiplier is 5 modulo 8 and whose increment is odd visits every
  // value. The multiplier's low byte is fixed so that no seed gives a constant stride.
  GPUQUAL_HOST_DEVICE uint32_t after(uint32_t offset) const {
    const uint32_t multiplier = static_cast<uint32_t>(seed) << 8 | 0x6d;
    const uint32_t increment = static_cast<uint32_t>(seed >> 32) | 1;
    return (offset * multiplier + increment * kLineBytes) & mask();
  }
};

enum class ChaseIn {
  kLds,     // a copy of the chain
  kCache,   // the chain, just after the block has read all of it
  kMemory,  // the chain as it lies
};

struct Chase {
  LinkChain chain;
  ChaseIn where;
  uint32_t start;
  uint32_t steps;
};

// Each launch adds to the sums, so that they vouch for a whole series.
struct ChaseOutput {
  uint32_t prepared;  // the sum of the links that were read beforehand
  uint32_t followed;  // the sum of the links that were followed
  uint32_t end;
};

hipError_t link_chain(uint32_t* memory, LinkChain chain);
hipError_t follow_chain(const uint32_t* memory, const Chase& chase, ChaseOutput* out);
void chase_reference(const Chase& chase, ChaseOutput& output);

}  // namespace gpuqual::kernels
