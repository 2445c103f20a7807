// `gpuqual watch`: records a job, and judges it when the job or the time ends.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "core/model/run_options.hpp"

namespace gpuqual::watch {

constexpr Seconds kDefaultTimeout = 10s;

struct WatchRequest {
  RunOptions run{.timeout = kDefaultTimeout};
  std::optional<int> pid;
  std::vector<std::string> command;
};

// Returns the exit code, and throws on bad input.
int watch_job(const WatchRequest& request);

}  // namespace gpuqual::watch
