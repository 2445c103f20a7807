// Why pasted text without a finding may still be no all-clear: it is not the log that was meant,
// or no log at all, or it has an error that no pattern knows.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "diagnosis/line_matcher.hpp"

namespace gpuqual::diagnosis {

class Doubts {
 public:
  // `matcher` has just matched the line.
  void add(const LogLine& line, const LineMatcher& matcher);

  // `cut_report` is the first line of a kernel's report that has lost its call trace.
  std::optional<std::string> why_no_answer(const std::optional<std::string>& cut_report) const;

 private:
  void note_form(const LogLine& line, Clues clues);
  void note_test(std::string_view line);
  void note_error(const LogLine& line, const LineMatcher& matcher);

  uint64_t entries_ = 0;
  bool has_kernel_entry_ = false;
  bool is_familiar_ = false;
  bool has_trace_text_ = false;
  std::optional<std::string> unread_notice_;
  std::optional<std::string> unfinished_test_;  // of GoogleTest
  std::optional<std::string> error_;            // of GPU software, or the end of a program
  std::optional<std::string> other_error_;      // in a kernel log, that is another device's
};

}  // namespace gpuqual::diagnosis
