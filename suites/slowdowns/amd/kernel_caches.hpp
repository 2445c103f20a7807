// Where MIOpen and comgr would keep this user's compiled kernels, and whether they can.
#pragma once

#include <filesystem>
#include <optional>
#include <vector>

#include "core/model/gpu.hpp"

namespace gpuqual {

struct KernelCache {
  std::string name;
  std::string variable;  // the one that moves it
  std::filesystem::path folder;
};

// The variables of this process that the two libraries consult.
TextMap cache_environment();

bool miopen_cache_is_disabled(const TextMap& environment);

// Those that are not turned off.
std::vector<KernelCache> kernel_caches(const TextMap& environment);

// Tries a file in the folder, or in the nearest one above it that exists, and leaves nothing.
std::optional<std::string> why_unusable(const std::filesystem::path& folder);

}  // namespace gpuqual
