// The present state of xGMI links. KFD's topology has only what the driver found when it started.
#pragma once

#include <functional>

#include "suites/inventory/audit.hpp"

namespace gpuqual {

// Adds to an audit of the topology: the devices of an MI300-class hive must have links up, and as
// many as each other. `links_up` asks one of them.
void audit_live_xgmi(Audit& audit, const Inventory& node,
                     const std::function<std::optional<int>(const Gpu&)>& links_up);

}  // namespace gpuqual
