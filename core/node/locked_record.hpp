// A small file that root acts on, and that several runs may want to change at once.
#pragma once

#include <filesystem>
#include <optional>
#include <stdexcept>
#include <string>

namespace gpuqual {

struct RecordInUse : std::runtime_error {
  using std::runtime_error::runtime_error;
};

// The sole right to NAME.json in a folder, by a lock on NAME.lock that dies with its holder.
class LockedRecord {
 public:
  // Makes the folder if need be, and refuses one that another user could tamper with. Throws
  // RecordInUse, with `if_in_use`, if another process keeps the lock.
  LockedRecord(const std::filesystem::path& folder, const std::string& name,
               const std::string& if_in_use);
  ~LockedRecord();
  LockedRecord(const LockedRecord&) = delete;
  LockedRecord& operator=(const LockedRecord&) = delete;

  const std::filesystem::path& path() const { return record_; }

  // None if there is no record.
  std::optional<std::string> read() const;
  // Both are atomic, and on disk when they return.
  void write(const std::string& text) const;
  void remove() const;

 private:
  std::filesystem::path record_;
  int lock_ = -1;
};

// The kernel's name for this boot; empty if it cannot be read. `root` is "/" outside tests.
std::string boot_id(const std::filesystem::path& root = "/");

}  // namespace gpuqual
