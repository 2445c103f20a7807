// The processes of a hung program: where each thread stands, and keeping them for a debugger.
#pragma once

#include <sys/types.h>

#include <filesystem>

#include "core/model/result.hpp"

namespace gpuqual {

// Reads only files that do not take the process's memory lock, which a hung driver call may hold.
std::vector<ThreadState> read_threads(pid_t pid);

struct Process {
  pid_t pid = 0;
  std::string name;
};

// The living members of the process group that `leader` leads, and their descendants, which
// launchers such as mpirun and torchrun put into groups of their own. Parents come first.
std::vector<Process> process_family(pid_t leader);

// In the folder, once the program is held. It has the text that was printed.
constexpr const char* kHoldFile = "held.txt";

// Prints how to attach to `pid` and its family, and returns on Ctrl-C. The caller must stay
// until then, since gpuqual's workers die with their parent.
void hold_for_debugger(pid_t pid, const std::filesystem::path& folder);

}  // namespace gpuqual
