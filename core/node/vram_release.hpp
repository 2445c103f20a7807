// Telling memory that is lost from memory that the driver has yet to take back.
#pragma once

#include <functional>

#include "core/base/clock.hpp"
#include "core/node/gpu_users.hpp"

namespace gpuqual {

// The driver wipes the memory of a process that has ended, and counts it as used until then.
constexpr Seconds kTimeToWipe = 3s;

// Reads until the figure is unknown or at most `allowed`, or has not fallen for `patience`.
OwnerlessVram await_vram_release(const std::function<OwnerlessVram()>& read, int64_t allowed,
                                 Seconds patience = kTimeToWipe);

}  // namespace gpuqual
