// The folder that keeps original power settings while they are changed: for each package a lock,
// PACKAGE.lock, and a record, PACKAGE.json.
#pragma once

#include <filesystem>
#include <stdexcept>

#include "core/node/power/settings.hpp"

namespace gpuqual {

// GPUQUAL_STATE_DIR, or else /run/gpuqual.
std::filesystem::path state_folder();

// The packages that have a record: their settings are changed, by a live run or by a dead one.
std::vector<std::string> recorded_packages(const std::filesystem::path& folder);

struct PowerRecord {
  std::string boot_id;
  std::string pci;
  bool stepless = false;
  PowerSettings original;
};

struct PackageInUse : std::runtime_error {
  using std::runtime_error::runtime_error;
};

// The sole right to a package's record. The kernel drops it when its holder dies.
class PackageLock {
 public:
  // Makes the folder if need be, and refuses one that another user could tamper with, since root
  // does what its records say. Throws PackageInUse if another process keeps the lock.
  PackageLock(const std::filesystem::path& folder, const std::string& package);
  ~PackageLock();
  PackageLock(const PackageLock&) = delete;
  PackageLock& operator=(const PackageLock&) = delete;

  // Throws if the record is damaged or of an unknown version.
  std::optional<PowerRecord> read_record() const;

  // Both are atomic, and on disk when they return.
  void write_record(const PowerRecord& record) const;
  void remove_record() const;

 private:
  std::filesystem::path record_;
  int lock_ = -1;
};

}  // namespace gpuqual
