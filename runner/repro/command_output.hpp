// What the user's command prints: kept as a log, and read for GPU faults and the names of tests.
#pragma once

#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

#include "diagnosis/log_scanner.hpp"
#include "runner/supervisor/output_log.hpp"

namespace gpuqual::repro {

class CommandOutput {
 public:
  explicit CommandOutput(const std::filesystem::path& log_file) : log_(log_file) {}

  // Logs what has arrived, and gives each line to take() and to `also`.
  void collect(LineStream& output, const std::function<void(const std::string&)>& also = {});
  void take(const std::string& line);

  std::vector<std::string> last_lines() const { return log_.last_lines(); }

  // All that `gpuqual diagnose` would find in it.
  std::vector<Finding> findings() const { return scanner_.findings(); }

  // As ctest, GoogleTest and `pytest -v` print them.
  const std::vector<std::string>& unfinished_tests() const { return unfinished_tests_; }
  const std::vector<std::string>& failed_tests() const { return failed_tests_; }

 private:
  void follow_tests(std::string_view line);

  OutputLog log_;
  LogScanner scanner_;
  std::vector<std::string> unfinished_tests_;
  std::vector<std::string> failed_tests_;
};

// Whether a program that prints this has failed, whatever its exit status. Programs do recover from
// a lack of memory or of a code object, as when they try out kernels or batch sizes.
bool is_gpu_fault(const Finding& printed);

}  // namespace gpuqual::repro
