// Holds a node to the values that the site has pinned.
#pragma once

#include <string>
#include <vector>

#include "core/judge/run.hpp"
#include "core/judge/site/site.hpp"

namespace gpuqual {

// `wanted` is a glob, ">=6.3.2", or the start of a version: "6.3" fits 6.3.2-66, and not 6.30.
bool fits_version(const std::string& wanted, const std::string& found);
bool is_well_formed_pin(const std::string& wanted);

// Whether the kernel was given `wanted`, and nothing after it that takes it back.
bool has_boot_parameter(const std::string& command_line, const std::string& wanted);

struct NodeAtStart {
  const NodeSeen& seen;
  const TextMap& versions;
  const std::vector<Gpu>& tested;
};

// The events for `run` to record before its checks: the site's terms with the node's readings, and
// what follows from those that are not met. None if the site has no such terms.
std::vector<EventBody> judge_pins(const Site& site, const NodeAtStart& node,
                                  const std::vector<CheckSpec>& checks, const Run& run);

}  // namespace gpuqual
