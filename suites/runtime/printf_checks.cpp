// Device printf, which like device assert and malloc calls the host through PCIe atomics.
#include <fmt/format.h>
#include <sys/mman.h>
#include <unistd.h>

#include <cstdio>
#include <system_error>

#include "core/base/text.hpp"
#include "fixtures/workloads/words.hpp"
#include "kernels/print.hpp"
#include "suites/runtime/printed_output.hpp"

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

GPUQUAL_CHECK(Printf, Lines, .purpose = "Every line that a kernel prints arrives, once and intact",
              .level = Level::kStandard) {
  const WordList values = random_words(check.by_budget(1000, 70), check.next_seed());
  const Buffer<uint32_t> in(values);
  std::vector<std::string> lines(values.size());
  for (size_t i = 0; i < lines.size(); ++i) lines[i] = kernels::printed_line(i, values[i]);

  const auto print = [&] {
    const hipError_t launched = kernels::print_lines(in.data(), in.size());
    if (launched == hipErrorIllegalState) {
      check.fail("the runtime refuses kernels that use printf, as it does without PCIe atomics",
                 kind::kPcieAtomics);
      throw Check::Stop();
    }
    HIP_CHECK(launched);
    HIP_CHECK(hipDeviceSynchronize());
  };
  check.verify("print from a kernel",
               [&] { return compare_lines(capture_stdout(print), "thread ", lines); });
}

}  // namespace gpuqual
