// What on the host, and not on a GPU, keeps a process of the ROCm runtime from working.
#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "core/model/inventory.hpp"

namespace gpuqual {

// What this process's children lack to run `processes` runtimes side by side, if anything. Short of
// any of these, a runtime crashes or drops work without saying why.
std::optional<std::string> host_shortage(size_t processes);

// Whether an error number says that the host has run out of something.
bool is_host_shortage(int error);

// The limit on a process's address space in words, if it has one.
std::optional<std::string> address_space_limit();

// The runtime opens every GPU as it starts, so one that is not among `used` can stop it.
std::optional<std::string> sibling_in_the_way(const Inventory& node, const std::vector<Gpu>& used);

}  // namespace gpuqual
