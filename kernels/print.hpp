// A kernel that calls printf.
#pragma once

#include <cstdint>
#include <string>

#include "gpuqual/hip.hpp"

namespace gpuqual::kernels {

// Each thread prints one line, with its index and its input in several formats.
hipError_t print_lines(const uint32_t* in, unsigned count);

// Without the newline.
std::string printed_line(unsigned thread, uint32_t value);

}  // namespace gpuqual::kernels
