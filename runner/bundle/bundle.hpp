// The one file to attach to a bug report or an RMA.
#pragma once

#include <sys/types.h>

#include <filesystem>
#include <ostream>
#include <vector>

namespace gpuqual::bundle {

struct BundleRequest {
  std::filesystem::path folder;
  std::filesystem::path out;
  bool redact = false;
  std::vector<pid_t> processes;  // whose stacks are wanted
};

// Changes nothing in the folder. The archive appears whole or not at all; `console` is told of it.
void make_bundle(const BundleRequest& request, std::ostream& console);

}  // namespace gpuqual::bundle
