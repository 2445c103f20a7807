// Ctrl-C and its kin end a run in good order, with a report.
#pragma once

#include <optional>
#include <string>

#include "core/base/child.hpp"

namespace gpuqual {

void catch_interrupts();

// Ends the run as a signal would. The first reason stands.
void interrupt(const std::string& reason);

// Slurm and Jenkins signal each process of a job, children first, so that is how a run can learn
// that it is to end.
void interrupt_with(const std::string& child, const Exit& exit);

// "interrupted by SIGINT", once one has come.
std::optional<std::string> interruption();

}  // namespace gpuqual
