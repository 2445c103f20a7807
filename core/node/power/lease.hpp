// Changing a GPU's power settings so that they can always be put back. Runs in the monitor.
#pragma once

#include "core/node/power/control_files.hpp"
#include "core/node/power/state_folder.hpp"

namespace gpuqual {

struct PowerPaths {
  std::filesystem::path state = state_folder();
  std::filesystem::path root = "/";  // of /sys and /proc
};

// While it exists, the original settings are on disk and no other run can change the package's.
// If it ends without restore(), the record stays for recover_package().
class PowerLease {
 public:
  // First puts back what a dead run left, so that its changes are not taken for the originals.
  explicit PowerLease(const Gpu& gpu, PowerPaths paths = {});

  const PowerControls& original() const { return original_; }

  // Returns the controls as read back. Throws std::invalid_argument for a change that the original
  // controls do not permit, and whatever ControlFiles::apply throws.
  PowerControls apply(const PowerSettings& wanted) const;

  // Throws, and keeps the record, unless the original settings read back.
  void restore() const;

 private:
  PowerPaths paths_;
  PackageLock lock_;
  ControlFiles files_;
  PowerControls original_;
};

enum class Recovered { kNothingLeft, kRestored, kByReboot, kInUse, kFailed };

struct Recovery {
  Recovered outcome = Recovered::kNothingLeft;
  std::string pci;
  std::string message;
};
GPUQUAL_DECLARE_ENUM(Recovered);
GPUQUAL_DECLARE_JSON(Recovery);

// Puts back the recorded settings of `package`, unless a live run holds it.
Recovery recover_package(const std::string& package, const PowerPaths& paths = {});

}  // namespace gpuqual
