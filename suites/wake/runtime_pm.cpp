#include "suites/wake/runtime_pm.hpp"

#include "core/node/runtime_pm.hpp"

namespace gpuqual {

RuntimePm::RuntimePm(const Gpu& gpu, const sysfs::Path& root)
    : device_(sysfs::pci_device(gpu.pci, root)),
      suspended_ms_at_first_(milliseconds("runtime_suspended_time")) {}

std::optional<std::string> RuntimePm::read(const char* file) const {
  return read_text(device_ / "power" / file);
}

std::optional<uint64_t> RuntimePm::milliseconds(const char* file) const {
  return parse_number(read(file).value_or(""));
}

std::optional<std::string> RuntimePm::why_never_suspends() const {
  if (!has_runtime_pm(device_)) {
    return "runtime power management is off for this GPU; MI200 and MI300 have none, and most "
           "older ones need amdgpu.runpm=1";
  }
  if (sysfs::any_connector(device_, "status", "connected")) {
    return "a GPU with a display connected does not suspend";
  }
  return std::nullopt;
}

Seconds RuntimePm::autosuspend_delay() const {
  const auto delay = milliseconds("autosuspend_delay_ms");
  return delay ? Seconds(*delay / 1e3) : kDefaultAutosuspendDelay;
}

bool RuntimePm::has_suspended() const {
  return read("runtime_status") == "suspended" ||
         (suspended_ms_at_first_ &&
          milliseconds("runtime_suspended_time") > suspended_ms_at_first_);
}

}  // namespace gpuqual
