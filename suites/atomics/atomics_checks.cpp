// Atomics on the GPU's own memory. The other kinds of memory are in amd/shared_atomics.cpp.
#include "suites/atomics/atomics.hpp"

namespace gpuqual {

GPUQUAL_CHECK(Atomics, Device, .purpose = "Each atomic operation, contended, on device memory",
              .level = Level::kStandard, .finding = kind::kBadAtomics) {
  check_atomics(check, Memory::kDevice);
}

}  // namespace gpuqual
