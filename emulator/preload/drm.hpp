// The ioctls of a render node.
#pragma once

#include "emulator/node/config.hpp"

namespace gpuqual::vnode {

// Answers what libdrm asks in order to identify a GPU. Returns 0 or an errno.
int drm_ioctl(const NodeConfig& config, int gpu, unsigned number, void* argument);

}  // namespace gpuqual::vnode
