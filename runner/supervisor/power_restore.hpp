// Where a run, or `gpuqual restore`, makes sure that power settings come back.
#pragma once

#include "core/node/power/lease.hpp"
#include "runner/supervisor/plan.hpp"
#include "runner/supervisor/run_context.hpp"

namespace gpuqual {

// Before any check: puts back what a dead run left.
std::vector<Finding> restore_earlier_runs();

// After a phase, however it ended. A check restores its own changes, but it may have been killed,
// and so may the monitor.
void restore_after(const Phase& phase, RunContext& context);

// One entry for each of `packages` that still has a record. It starts a monitor of its own, so it
// works when the run's monitor is dead, and it returns when the driver hangs.
std::vector<Recovery> recover_packages(const std::vector<std::string>& packages);

}  // namespace gpuqual
