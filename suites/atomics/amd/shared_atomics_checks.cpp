// Atomics on the kinds of memory that a GPU can share with the CPU or with other GPUs.
#include "fixtures/workloads/amd/side_by_side.hpp"
#include "fixtures/workloads/amd/unified_memory.hpp"
#include "suites/atomics/atomics.hpp"

namespace gpuqual {

GPUQUAL_CHECK(Atomics, FineGrainedDevice,
              .purpose = "Each atomic operation, contended, on fine-grained device memory",
              .level = Level::kStandard, .finding = kind::kBadAtomics, .scope = Scope::kTogether,
              .environment = {{"HSA_FORCE_FINE_GRAIN_PCIE", "1"}}) {
  check_atomics(check, Memory::kFineGrainedDevice);
}

GPUQUAL_CHECK(Atomics, Pinned,
              .purpose = "Each atomic operation, contended, on coherent host memory",
              .level = Level::kStandard, .finding = kind::kBadAtomics) {
  check_atomics(check, Memory::kPinned);
}

GPUQUAL_CHECK(Atomics, NonCoherentPinned,
              .purpose = "Each atomic operation, contended, on non-coherent host memory",
              .level = Level::kStandard, .finding = kind::kBadAtomics) {
  check_atomics(check, Memory::kNonCoherentPinned);
}

GPUQUAL_CHECK(Atomics, Unified,
              .purpose = "Each atomic operation, contended, on managed and malloc memory",
              .level = Level::kStandard, .finding = kind::kBadAtomics) {
  for (const Memory memory : unified_kinds(check)) check_atomics(check, memory);
}

GPUQUAL_CHECK(Atomics, CpuAndGpu, .purpose = "The CPU and the GPU add to one counter at once",
              .level = Level::kStandard, .finding = kind::kBadAtomics, .seconds = 0.5) {
  if (!atomic_hardware(check.gpu()).host_link.has_atomics) {
    check.skip("the path to the host has no PCIe atomics");
  }
  count_side_by_side(check, kernels::Counting::kOneCounter, Memory::kPinned);
  if (!can_migrate(check.gpu())) return check.not_judged("unified memory", kCannotMigrate);
  for (const Memory memory : unified_kinds(check)) {
    count_side_by_side(check, kernels::Counting::kOneCounter, memory);
  }
}

}  // namespace gpuqual
