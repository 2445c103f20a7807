// Which GPUs can run with XNACK on.
#pragma once

#include "core/model/inventory.hpp"

namespace gpuqual {

// Why XNACK on does not apply to this GPU, and what would change that; nothing if it should work.
std::optional<std::string> why_no_xnack(const Gpu& gpu, const Inventory& node);

// A process has one mode for all the GPUs that it may open, even those that a mask hides from it.
// So one without XNACK, such as a display's, denies it to the others.
std::optional<std::string> what_keeps_xnack_off(const Inventory& node);

}  // namespace gpuqual
