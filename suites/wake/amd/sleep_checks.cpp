// The first work after idle time, where it depends on AMD's driver and runtime.
#include "suites/wake/wake_up.hpp"

namespace gpuqual {

GPUQUAL_WAKE_CHECK(Managed, "Work on managed memory is right after idle gaps", 4) {
  WakeUp(check).rotate(2, {Memory::kManaged});
}

GPUQUAL_WAKE_CHECK(WithoutSdma, "Work is right after idle gaps when kernels do the copying", 5,
                   {"HSA_ENABLE_SDMA", "0"}) {
  WakeUp(check).rotate(3, {Memory::kPageable, Memory::kPinned, Memory::kManaged});
}

GPUQUAL_WAKE_CHECK(RuntimeSuspend, "The GPU suspends when idle, and works after it has resumed",
                   6) {
  WakeUp(check).start_after_suspend();
}

}  // namespace gpuqual
