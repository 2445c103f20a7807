// Runs a plan: one thread and one loop for the lanes, the sensors and the kernel log.
#pragma once

#include "runner/supervisor/plan.hpp"
#include "runner/supervisor/run_context.hpp"

namespace gpuqual {

// Runs the plan once, or with a fresh seed each time until the run's duration is over.
// Returns early on an interrupt, with every process ended.
void supervise(const std::vector<Phase>& plan, RunContext& context);

}  // namespace gpuqual
