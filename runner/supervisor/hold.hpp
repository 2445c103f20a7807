// Keeps a hung program alive for a debugger.
#pragma once

#include <sys/types.h>

#include <filesystem>

namespace gpuqual {

// In the folder, once the program is held. It has the text that was printed.
constexpr const char* kHoldFile = "held.txt";

// Prints how to attach to `pid` and its family, and returns on Ctrl-C. The caller must stay
// until then, since gpuqual's workers die with their parent.
void hold_for_debugger(pid_t pid, const std::filesystem::path& folder);

}  // namespace gpuqual
