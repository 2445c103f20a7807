// What a node was running, as names and values that can be held against another's.
#pragma once

#include "core/judge/compare/digest.hpp"

namespace gpuqual {

// The value of a kernel parameter that a known command line lacks.
constexpr const char* kParameterAbsent = "not given";

// "kernel version", "hip version", "amdgpu.noretry" and so on. What is not known is absent.
TextMap software_of(const RunDigest& run);

// "kernel parameter iommu" and so on, less those that only say where a host boots from.
std::optional<TextMap> kernel_parameters_of(const RunDigest& run);

// "firmware mec" and so on.
TextMap firmware_of(const Gpu& gpu);

// The host, the level and whatever else of the command can move a result.
TextMap circumstances_of(const RunDigest& run);

}  // namespace gpuqual
