// Switches a GPU's power settings under a verified load, and puts them back.
#pragma once

#include "core/node/power/settings.hpp"
#include "fixtures/check/check.hpp"

namespace gpuqual {

// Goes to each setting of `control` that the GPU accepts, and back, a few times.
// The check needs Scope::kPackage and Runtime::kLater.
void switch_under_load(Check& check, Control control);

}  // namespace gpuqual
