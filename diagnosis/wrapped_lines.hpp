// Puts together again the lines that a terminal, a mail program or a ticket system has wrapped.
#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <string_view>

#include "diagnosis/log_line.hpp"

namespace gpuqual::diagnosis {

class WrappedLines {
 public:
  struct Joined {
    std::string text;
    size_t joint = 0;  // where the latest line begins in it
  };

  // Whether this line may be the rest of the one before. If so, joined() has both.
  bool add(std::string_view line, const LogLine& parts, uint64_t line_number);

  // A line is broken at a column or at a space, and nothing shows which, so there is one of each.
  const std::array<Joined, 2>& joined() const { return joined_; }
  uint64_t first_line_number() const { return first_line_number_; }

  // Whether they began with a timestamp. In such a log, a line without one is no entry of its own.
  bool is_stamped() const { return is_stamped_; }

 private:
  std::array<Joined, 2> joined_;
  std::string last_line_;  // empty if nothing can continue it
  uint64_t first_line_number_ = 0;
  bool is_stamped_ = false;
  bool last_was_joined_ = false;
};

}  // namespace gpuqual::diagnosis
