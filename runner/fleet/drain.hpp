// Which nodes to drain, with what reason, and doing it.
#pragma once

#include "runner/fleet/outcome.hpp"

namespace gpuqual::fleet {

// Gives each suspect node its command, and runs those if the request says so. Returns why they
// were not run in spite of that.
std::optional<std::string> drain_suspects(const FleetRequest& request,
                                          std::vector<NodeOutcome>& outcomes);

}  // namespace gpuqual::fleet
