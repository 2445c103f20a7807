// How old the amdgpu driver is, beside the ROCm runtime.
#pragma once

#include "core/model/inventory.hpp"
#include "core/node/sysfs.hpp"

namespace gpuqual {

using Version = std::array<int, 3>;

// From "6.8.0-45-generic" or "5.2". None unless it begins with two numbers.
std::optional<Version> parse_version(const std::string& text);

// The Linux release that the driver's code is from. None for the driver of an enterprise kernel,
// which is much newer than that kernel's number.
std::optional<Version> driver_version(const Inventory& node);

// From the name of the HIP library that this process has loaded: asking it would wake every GPU.
std::optional<Version> loaded_hip_version(const sysfs::Path& root = "/");

// Why the driver is too old for the runtime, if it is.
std::optional<std::string> why_driver_is_too_old(const Version& driver, const Version& runtime);

}  // namespace gpuqual
