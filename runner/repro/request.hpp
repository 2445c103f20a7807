// What the user asked `gpuqual repro` to do.
#pragma once

#include <set>

#include "core/judge/site/site.hpp"
#include "core/model/run_options.hpp"
#include "runner/supervisor/virtual_node.hpp"

namespace gpuqual::repro {

struct HuntRequest {
  RunOptions run;
  Site site;
  std::optional<std::filesystem::path> from;
  std::vector<std::string> command;
  std::set<std::string> given;  // the names of the options that were typed

  // Throws std::invalid_argument for an option that would have no effect.
  void validate() const;
};

// Returns the exit code, and throws on bad input.
int hunt_down(const HuntRequest& request);

// The node of the run in `folder`, if that was a virtual one.
std::optional<VirtualNode> recorded_virtual_node(const std::filesystem::path& folder);

}  // namespace gpuqual::repro
