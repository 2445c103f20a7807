// How a GPU is set up and attached, in words.
#pragma once

#include "core/model/inventory.hpp"
#include "core/node/sysfs.hpp"
#include "core/profiles/profile.hpp"

namespace gpuqual {

// Names and values, in the order in which to show them.
using Facts = std::vector<std::pair<std::string, std::string>>;

// Those of a whole device stand with its first partition only. None for an NVIDIA GPU.
Facts facts_of(const Gpu& gpu, const Inventory& node, const Profiles& profiles,
               const sysfs::Path& root = "/");

}  // namespace gpuqual
