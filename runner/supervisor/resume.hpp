// Going on with a run that was stopped. docs/burn-in.md has the rules.
#pragma once

#include <vector>

#include "runner/supervisor/memory_watch.hpp"
#include "runner/supervisor/plan.hpp"
#include "runner/supervisor/run_context.hpp"

namespace gpuqual {

// Whether the run has had its last word, so that a resume only repeats its verdict.
bool has_final_verdict(const Run& run);

// Records the resume. Throws, with the journal as it was, if the node has other cards than the run.
// Returns why the run must end here, if it must.
std::optional<std::string> record_resume(const Inventory& node, Recorder& recorder);

// What of the plan's present round has no result yet.
std::vector<Phase> rest_of_round(std::vector<Phase> plan, const Run& run);

// Judges what the kernel log and the counters have gained since the run's last bookmark, and sets
// a new one. `counts` has the devices under test.
void move_bookmark(const CountsByDevice& counts, RunContext& context);

}  // namespace gpuqual
