// Runtime suspend, as the kernel's power management core shows it. These files never reach the
// GPU, so reading them neither blocks nor wakes it.
#pragma once

#include "core/base/clock.hpp"
#include "core/model/gpu.hpp"
#include "core/node/sysfs.hpp"

namespace gpuqual {

constexpr Seconds kDefaultAutosuspendDelay = 5s;  // amdgpu's

class RuntimePm {
 public:
  explicit RuntimePm(const Gpu& gpu, const sysfs::Path& root = "/");

  // Why the GPU will not suspend however long it idles; none if it should.
  std::optional<std::string> why_never_suspends() const;

  // The default where the GPU has none.
  Seconds autosuspend_delay() const;

  // Whether it is suspended now, or has been since this object was made.
  bool has_suspended() const;

  bool resume_has_failed() const { return sysfs::has_failed_to_resume(device_); }

 private:
  std::optional<std::string> read(const char* file) const;
  std::optional<uint64_t> milliseconds(const char* file) const;

  sysfs::Path device_;
  std::optional<uint64_t> suspended_ms_at_first_;
};

}  // namespace gpuqual
