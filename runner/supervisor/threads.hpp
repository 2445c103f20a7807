// Which processes make up a hung program, and where each thread stands.
#pragma once

#include <sys/types.h>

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

}  // namespace gpuqual
