// The first work after idle time. More of the suite is in amd/.
#include "fixtures/links/copy_engines.hpp"
#include "suites/wake/wake_up.hpp"

namespace gpuqual {

// The case that was reported from the field, so it has the long gap in every run. The memory is
// pinned to be sure of an SDMA engine: with XNACK on, ROCm 5.2 copies pageable memory by a kernel.
GPUQUAL_WAKE_CHECK(FirstCopy, "An SDMA copy works after a long gap", 6) {
  WakeUp wake(check);
  note_unused_copy_engines(check);
  wake.start();
  wake.work_after(wake.long_gap(), first_copy(check, Memory::kPinned));
}

GPUQUAL_WAKE_CHECK(NewProcess, "A process that starts after a long gap can use the GPU", 6) {
  WakeUp wake(check);
  wake.start_after(wake.long_gap());
}

GPUQUAL_WAKE_CHECK(Pageable, "Work on malloc memory is right after idle gaps", 4) {
  WakeUp(check).rotate(0, {Memory::kPageable});
}

GPUQUAL_WAKE_CHECK(Pinned, "Work on pinned memory is right after idle gaps", 4) {
  WakeUp(check).rotate(1, {Memory::kPinned});
}

}  // namespace gpuqual
