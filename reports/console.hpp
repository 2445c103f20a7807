// Progress while a run goes on: a live line for each GPU on a terminal, plain lines in a log.
#pragma once

#include <ostream>

#include "core/judge/run.hpp"

namespace gpuqual {

struct Terminal {
  int columns = 80;
  int rows = 24;
};

class Console {
 public:
  Console(std::ostream& out, std::optional<Terminal> terminal) : out_(out), terminal_(terminal) {}

  // `run` already includes `event`.
  void show(const Run& run, const Event& event);

 private:
  std::string lasting_lines(const Run& run, const Event& event) const;
  std::string live_lines(const Run& run);

  std::ostream& out_;
  std::optional<Terminal> terminal_;
  int live_line_count_ = 0;
};

}  // namespace gpuqual
