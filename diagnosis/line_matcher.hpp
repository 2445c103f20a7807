// Tries every log pattern and clue on a line in one pass.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "diagnosis/log_line.hpp"
#include "diagnosis/log_patterns.hpp"

namespace gpuqual::diagnosis {

class LineMatcher {
 public:
  explicit LineMatcher(bool with_pasted_patterns = true)
      : with_pasted_patterns_(with_pasted_patterns) {}

  // Replaces what was known of the line before. False if no pattern matches, and no clue that is
  // about a device.
  bool match(const LogLine& line);

  bool has(Clue clue) const { return clues_.has(clue); }
  Clues clues() const { return clues_; }

  // At most one of each kind.
  const std::vector<const LogPattern*>& patterns() const { return patterns_; }

 private:
  struct Matched {
    std::string message;
    std::vector<int> rows;
  };

  const std::vector<int>& rows_matching(std::string_view message);

  bool with_pasted_patterns_;
  Clues clues_;
  std::vector<const LogPattern*> patterns_;
  // A log grows large by repeating itself, so recent answers are kept, by the message's hash.
  std::vector<Matched> recent_ = std::vector<Matched>(1024);
  std::vector<int> long_rows_;  // of a message too long to keep
};

// Where in the line the pattern's match starts and ends. Slow: for a line that is known to match.
std::pair<size_t, size_t> match_span(const LogPattern& pattern, std::string_view line);

}  // namespace gpuqual::diagnosis
