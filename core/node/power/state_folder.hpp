// The folder that keeps original power settings while they are changed: for each package a lock,
// PACKAGE.lock, and a record, PACKAGE.json.
#pragma once

#include <filesystem>

#include "core/node/locked_record.hpp"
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

// The sole right to a package's record.
class PackageLock {
 public:
  // Throws what LockedRecord does.
  PackageLock(const std::filesystem::path& folder, const std::string& package);

  // Throws if the record is damaged or of an unknown version.
  std::optional<PowerRecord> read_record() const;
  void write_record(const PowerRecord& record) const;
  void remove_record() const { record_.remove(); }

 private:
  LockedRecord record_;
};

}  // namespace gpuqual
