// Reads the records of /dev/kmsg without ever blocking.
#pragma once

#include <optional>
#include <string>
#include <utility>

namespace gpuqual {

constexpr const char* kKernelLogPath = "/dev/kmsg";

class KernelLogFile {
 public:
  // It begins at the oldest record that the kernel still has.
  explicit KernelLogFile(const std::string& path = kKernelLogPath);
  ~KernelLogFile();
  KernelLogFile(const KernelLogFile&) = delete;
  KernelLogFile& operator=(const KernelLogFile&) = delete;

  const std::optional<std::string>& why_unread() const { return why_unread_; }

  void skip_to_end() const;
  // Whole records, but not so many that a flooding driver holds up the caller. Empty at the end.
  std::string read_records();
  // Whether the kernel has overwritten records that were not read, since this was last asked.
  bool take_overrun() { return std::exchange(overrun_, false); }

 private:
  int fd_;
  std::optional<std::string> why_unread_;
  bool overrun_ = false;
};

}  // namespace gpuqual
