// Decides what runs side by side and what must wait.
#pragma once

#include "core/model/check_spec.hpp"

namespace gpuqual {

// The checks that one process runs.
struct Job {
  std::optional<int> gpu;
  std::optional<Xnack> xnack;
  std::vector<CheckSpec> checks;
  std::optional<Condition> condition;
  std::string program;  // a site's, in place of gpuqual-suites

  Case case_of(const CheckSpec& check) const { return {check.name, gpu, xnack, condition}; }
};

// Jobs that run together. A phase has one XNACK mode, so that the modes never meet on a package.
using Phase = std::vector<Job>;

// Passive checks first, once for each device; then, for each mode, the checks that share a process,
// those of them at which the partitions of a device take turns, and each one that needs its own.
std::vector<Phase> make_plan(const std::vector<CheckSpec>& checks, const std::vector<Gpu>& gpus,
                             const std::vector<Xnack>& modes);

std::vector<Case> cases_of(const std::vector<Phase>& plan);

// On real hardware, with both XNACK modes if GPUs of this target have them. GPUs run side by side.
double expected_run_seconds(const std::vector<CheckSpec>& checks, const std::string& gfx);

}  // namespace gpuqual
