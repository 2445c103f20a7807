// A faulty address line: two physical places of VRAM that are one.
#pragma once

#include "emulator/driver/vram.hpp"
#include "emulator/isa/dispatch.hpp"

namespace gpuqual::vnode {

// Lays the shared storage over those parts of a new buffer that are in either place. It is a file
// of the node, so it works for kernels, copies and the CPU, and between buffers and processes.
// False if the host has no room for it.
bool overlay_aliased_places(const Node& node, const VramClaim& claim, const MemorySpan& buffer);

}  // namespace gpuqual::vnode
