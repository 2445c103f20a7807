// Runs one of the system's programs, which may be missing or may never end.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "core/base/child.hpp"
#include "core/base/clock.hpp"

namespace gpuqual {

struct ToolOutput {
  std::string text;          // of stdout and stderr, printable, and at most a few megabytes
  std::optional<Exit> exit;  // none if it was killed for taking too long
};

// None if it cannot be started.
std::optional<ToolOutput> run_tool(const std::vector<std::string>& command, Seconds patience,
                                   const Environment& environment = {});

}  // namespace gpuqual
