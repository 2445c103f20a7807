// Fits a finding's advice to this machine and this run.
#pragma once

#include <filesystem>

#include "core/judge/run.hpp"

namespace gpuqual {

// Puts real paths in place of the kind's general words. For trouble after idle time, adds the boot
// parameters that would change something on this GPU. `root` is "/" outside tests.
void fit_advice(Finding& finding, const Run& run, const std::filesystem::path& folder,
                const std::filesystem::path& root = "/");

}  // namespace gpuqual
