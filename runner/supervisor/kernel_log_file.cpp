#include "runner/supervisor/kernel_log_file.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <cstring>

namespace gpuqual {

KernelLogFile::KernelLogFile(const std::string& path)
    : fd_(open(path.c_str(), O_RDONLY | O_NONBLOCK | O_CLOEXEC)) {
  if (fd_ >= 0) return;
  const char* cause = std::strerror(errno);
  why_unread_ = "the kernel log is unread: " + path + ": " + cause;
}

KernelLogFile::~KernelLogFile() {
  if (fd_ >= 0) close(fd_);
}

void KernelLogFile::skip_to_end() const {
  if (fd_ >= 0) lseek(fd_, 0, SEEK_END);
}

std::string KernelLogFile::read_records() {
  constexpr size_t kMostBytes = 1 << 20;
  std::string records;
  std::array<char, 8192> record;
  while (fd_ >= 0 && (records.size() < kMostBytes || !records.ends_with('\n'))) {
    const ssize_t count = read(fd_, record.data(), record.size());
    if (count > 0) {
      records.append(record.data(), count);
    } else if (count < 0 && errno == EPIPE) {
      overrun_ = true;
    } else {
      break;
    }
  }
  return records;
}

}  // namespace gpuqual
