#include "suites/runtime/printed_output.hpp"

#include <fmt/core.h>
#include <sys/mman.h>
#include <unistd.h>

#include <cstdio>
#include <set>
#include <system_error>

#include "core/base/text.hpp"

namespace gpuqual {
namespace {

// Sends standard output to a file in memory for as long as it lives.
class DivertedStdout {
 public:
  DivertedStdout() {
    fflush(stdout);
    if (original_ < 0 || file_ < 0 || dup2(file_, STDOUT_FILENO) < 0) {
      throw std::system_error(errno, std::generic_category(), "cannot capture standard output");
    }
  }
  DivertedStdout(const DivertedStdout&) = delete;
  ~DivertedStdout() {
    fflush(stdout);
    dup2(original_, STDOUT_FILENO);
    close(original_);
    close(file_);
  }

  std::string text() const {
    fflush(stdout);
    std::string text(lseek(file_, 0, SEEK_END), '\0');
    text.resize(std::max<ssize_t>(0, pread(file_, text.data(), text.size(), 0)));
    return text;
  }

 private:
  int original_ = dup(STDOUT_FILENO);
  int file_ = memfd_create("stdout", MFD_CLOEXEC);
};

}  // namespace

std::string capture_stdout(const std::function<void()>& work) {
  const DivertedStdout diverted;
  work();
  return diverted.text();
}

Comparison compare_lines(const std::string& text, const std::string& prefix,
                         const std::vector<std::string>& expected) {
  std::multiset<std::string> printed;
  for (const std::string& line : split(text, "\n")) {
    if (line.starts_with(prefix)) printed.insert(line);
  }
  std::vector<std::string> missing;
  for (const std::string& line : expected) {
    if (printed.extract(line).empty()) missing.push_back(line);
  }
  std::vector<std::string> faults;
  if (!missing.empty()) {
    faults.push_back(fmt::format("{} of {} missing, such as \"{}\"", missing.size(),
                                 counted(expected.size(), "line"), missing.front()));
  }
  if (!printed.empty()) {
    faults.push_back(fmt::format("{} unexpected, such as \"{}\"", counted(printed.size(), "line"),
                                 printable(*printed.begin())));
  }
  return {.compared = expected.size(), .remark = join(faults, "; ")};
}

}  // namespace gpuqual
