// The screen for silent corruption: every work-group does the same work on one kind of unit, and
// each thread reports a signature of its results and where it ran.
#pragma once

#include <cstdint>
#include <vector>

#include "gpuqual/hip.hpp"

namespace gpuqual::kernels {

constexpr unsigned kScreenThreads = 256;

// A wave_place() beside its complement, so that a garbled place is not taken for another CU.
constexpr uint32_t sealed_place(uint32_t place) { return (place & 0xffff) | ~place << 16; }

// Written in one store: if a faulty CU sends it to the wrong address, it still names that CU.
struct alignas(16) ScreenRecord {
  uint32_t signature;
  uint32_t index;  // of the thread in the grid
  uint32_t began;  // sealed places, which differ if the driver moved the wave
  uint32_t ended;
};

struct ScreenWork {
  uint32_t seed = 0;
  unsigned rounds = 0;
  unsigned lds_words = 0;  // for the LDS screen
};

struct ScreenLaunch {
  ScreenWork work;
  unsigned groups;
  ScreenRecord* records;  // one for each thread
};

hipError_t screen_integer(const ScreenLaunch& screen);
hipError_t screen_floating_point(const ScreenLaunch& screen);
hipError_t screen_lds(const ScreenLaunch& screen);
// The hardware's approximations are not defined to the last bit, so this has no reference.
hipError_t screen_transcendental(const ScreenLaunch& screen);

// For each thread of a work-group.
using ScreenSignatures = std::vector<uint32_t>;

ScreenSignatures integer_signatures(const ScreenWork& work);
ScreenSignatures floating_point_signatures(const ScreenWork& work);
ScreenSignatures lds_signatures(const ScreenWork& work);

}  // namespace gpuqual::kernels
