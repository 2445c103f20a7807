// What the preloaded library calls in the driver's library.
#pragma once

#include <cstddef>
#include <cstdint>

namespace gpuqual::vnode {

// Exported under the name gpuqual_vnode_driver.
struct DriverEntry {
  // An ioctl on /dev/kfd. Returns 0 or an errno.
  int (*ioctl)(unsigned number, void* argument);
  // The process no longer has the memory that it had at these addresses.
  void (*unmapped)(uintptr_t address, size_t size);
};

}  // namespace gpuqual::vnode
