// What the user asked `gpuqual repro` to do.
#pragma once

#include <set>

#include "runner/supervisor/options.hpp"
#include "runner/supervisor/virtual_node.hpp"

namespace gpuqual::repro {

struct Request {
  RunOptions run;
  std::optional<std::filesystem::path> from;
  std::vector<std::string> command;
  std::set<std::string> given;  // the names of the options that were typed

  // Throws std::invalid_argument for an option that would have no effect.
  void validate() const;
};

// The node of the run in `folder`, if that was a virtual one.
std::optional<VirtualNode> recorded_virtual_node(const std::filesystem::path& folder);

}  // namespace gpuqual::repro
