// Keeps a hung program alive for a debugger.
#pragma once

#include <sys/types.h>

namespace gpuqual {

// How the message of hold_for_debugger() begins.
constexpr const char* kHoldNotice = "Holding the hung program";

// Prints how to attach to `pid` and its family, and returns on Ctrl-C. The caller must stay
// until then, since gpuqual's workers die with their parent.
void hold_for_debugger(pid_t pid);

}  // namespace gpuqual
