// Turns kernel log lines and a runtime's messages into findings, in constant memory.
#pragma once

#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "core/model/finding.hpp"

namespace gpuqual {
namespace diagnosis {
class LineScanner;
}

struct LogScannerOptions {
  // The node's GPUs, as in "0000:03:00.0". Others are learnt from the log.
  std::vector<std::string> gpus;
  // For /dev/kmsg records: an amdgpu or KFD line of priority err or worse that is neither of a
  // known kind nor known to be harmless gives a driver-error.
  bool report_unknown_errors = false;
  // For text that people have copied: a message may go on in the next line, and what programs and
  // other tools say of their own failures counts too.
  bool is_pasted = false;
  // For what was logged under someone else's load: a state that ends by itself is a warning.
  bool passing_states_only_warn = false;
};

class LogScanner {
 public:
  // Throws std::invalid_argument if a GPU's address is malformed.
  explicit LogScanner(const LogScannerOptions& options = {});
  LogScanner(LogScanner&&) noexcept;
  LogScanner& operator=(LogScanner&&) noexcept;
  ~LogScanner();

  // Takes one or more whole lines in any form, such as a /dev/kmsg record as it was read.
  // The last line needs no line end.
  void feed(std::string_view lines);

  // One finding for each kind and GPU so far, in order of appearance. The message has the first
  // such line and their count. A later line can still name the GPU of an earlier finding.
  std::vector<Finding> findings() const;

  // For pasted text: why the lack of a finding in the lines so far is no all-clear.
  std::optional<std::string> why_no_answer() const;

 private:
  std::unique_ptr<diagnosis::LineScanner> scanner_;
};

}  // namespace gpuqual
