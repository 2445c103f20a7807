// The kernels in each code object of one_mode_code(). Without HIP's headers they build in no time.
#include "kernels/amd/one_mode/relay.hpp"

extern "C" __attribute__((global)) void mark(unsigned long* word, unsigned long value) {
  *word = value;
}

// Each leg holds the baton for a moment, so that a leg that starts early takes a stale one.
extern "C" __attribute__((global)) void relay(gpuqual::kernels::RelayArguments arguments) {
  const unsigned long began = __builtin_amdgcn_s_memrealtime();
  const unsigned long baton = *arguments.baton;
  __builtin_amdgcn_s_sleep(16);
  *arguments.baton = baton + 1;
  *arguments.leg = {baton, began, __builtin_amdgcn_s_memrealtime()};
}
