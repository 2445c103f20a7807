// Where a run makes sure that power settings come back.
#pragma once

#include "runner/supervisor/plan.hpp"
#include "runner/supervisor/run_context.hpp"

namespace gpuqual {

// Before any check: puts back what a dead run left.
void restore_earlier_runs(Recorder& recorder);

// After a phase, however it ended. A check restores its own changes, but it may have been killed,
// and so may the monitor.
void restore_after(const Phase& phase, RunContext& context);

}  // namespace gpuqual
