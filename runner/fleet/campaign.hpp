// Submits the jobs, and follows them until all have ended, the deadline passes, or Ctrl-C.
#pragma once

#include "runner/fleet/job.hpp"

namespace gpuqual::fleet {

// Leaves no job behind. Throws if Slurm refuses the jobs and takes none.
std::vector<Job> run_jobs(const FleetRequest& request, const std::vector<Node>& nodes);

// Progress and trouble go to stderr, so that stdout is only the result.
void tell(const std::string& news);

}  // namespace gpuqual::fleet
