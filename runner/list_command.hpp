// `gpuqual list`: the checks of this build, and how long they should take.
#pragma once

#include "core/model/check_spec.hpp"

namespace gpuqual {

struct ListRequest {
  Level level = Level::kStandard;
  std::string filter;
  bool json = false;
};

int list_command(const ListRequest& request);

// On real hardware, with both XNACK modes if GPUs of this target have them. GPUs run side by side.
double expected_run_seconds(const std::vector<CheckSpec>& checks, const std::string& gfx);

}  // namespace gpuqual
