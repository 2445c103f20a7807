// Runs a plan: one thread and one loop for the lanes, the sensors and the kernel log.
#pragma once

#include "runner/supervisor/plan.hpp"
#include "runner/supervisor/run_context.hpp"

namespace gpuqual {

// Runs the plan and then the user's tests: once, or with a fresh seed each time until --repeat and
// the run's duration are both met.
// Returns early on an interrupt, with every process ended.
void supervise(const std::vector<Phase>& plan, RunContext& context);

}  // namespace gpuqual
