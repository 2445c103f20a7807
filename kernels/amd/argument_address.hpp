// Shows where the runtime puts a kernel's arguments.
#pragma once

#include <cstdint>

#include "gpuqual/hip.hpp"

namespace gpuqual::kernels {

hipError_t store_argument_address(uintptr_t* address);

}  // namespace gpuqual::kernels
