// Keeps what a child prints: in a file up to a limit, and its last lines for the evidence.
#pragma once

#include <deque>
#include <filesystem>
#include <fstream>
#include <functional>
#include <string>
#include <vector>

#include "core/base/line_stream.hpp"

namespace gpuqual {

class OutputLog {
 public:
  // Appends, so that a restarted process goes on in the same file.
  explicit OutputLog(const std::filesystem::path& file);

  // Takes what has arrived, but not so much that a flood holds up the caller. `on_line` gets
  // every line, also those that the file has no more room for.
  void collect(LineStream& output, const std::function<void(const std::string&)>& on_line = {});

  // Longer ones are cut in last_lines().
  static constexpr size_t kLongestLastLine = 1000;
  std::vector<std::string> last_lines() const { return {last_lines_.begin(), last_lines_.end()}; }

 private:
  std::ofstream file_;
  std::deque<std::string> last_lines_;
};

}  // namespace gpuqual
