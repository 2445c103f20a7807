// What the user asked `gpuqual fleet` to do.
#pragma once

#include "runner/fleet/slurm.hpp"

namespace gpuqual::fleet {

struct FleetRequest {
  std::string partition;
  std::string nodes;
  std::filesystem::path out;  // absolute
  std::string program;        // gpuqual, as the nodes find it
  Words run_options;
  Words sbatch_options;
  Seconds job_time{};
  Seconds deadline{};
  bool drain = false;
  bool json = false;

  std::filesystem::path runs_folder() const { return out / "nodes"; }
  std::filesystem::path jobs_folder() const { return out / "jobs"; }
};

// Returns the exit code. Throws on bad input, and if Slurm is absent or takes no job.
int qualify_fleet(const FleetRequest& request);

}  // namespace gpuqual::fleet
