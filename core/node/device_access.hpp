// Whether this user may open the driver's device files. None is opened, since that wakes a GPU.
#pragma once

#include "core/node/sysfs.hpp"

namespace gpuqual {

struct AccessProblem {
  // The file is not passed in, or a device cgroup denies it. Otherwise its mode is in the way.
  bool on_purpose = false;
  std::string message;  // with the file's owner and the user's groups, where they matter
};

// `device` is such as /dev/kfd. None if it can be read and written.
std::optional<AccessProblem> why_no_access(const std::string& device,
                                           const sysfs::Path& root = "/");

}  // namespace gpuqual
