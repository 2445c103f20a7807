// Lines over a pipe or socket, read without ever blocking.
#pragma once

#include <optional>
#include <span>
#include <string>

#include "core/base/clock.hpp"

namespace gpuqual {

class LineStream {
 public:
  // Longer lines are cut, so that a runaway writer cannot fill memory.
  static constexpr size_t kLongestLine = 1 << 20;

  // Takes over `fd`.
  explicit LineStream(int fd, size_t longest_line = kLongestLine);
  ~LineStream();
  LineStream(const LineStream&) = delete;
  LineStream& operator=(const LineStream&) = delete;

  // The next line, if it arrives within `patience`. An unfinished last line counts as one.
  std::optional<std::string> read_line(Seconds patience = {});

  // Sockets only. False if the other end is gone, or has stopped reading.
  bool write_line(const std::string& line);

  // Whether a write has failed because the other end stopped reading.
  bool is_stalled() const { return stalled_; }

  // True once the other end has closed and every line has been read.
  bool ended() const { return closed_ && start_ == buffer_.size(); }

  // So far, whether or not they make a whole line.
  size_t bytes_received() const { return bytes_received_; }

  // Returns when one of the streams may have a line, on a signal, or after `patience`.
  static void wait_for_any(std::span<LineStream* const> streams, Seconds patience);

 private:
  std::optional<std::string> take_line();
  bool fill();

  int fd_;
  size_t longest_line_;
  bool closed_ = false;
  bool stalled_ = false;
  std::string buffer_;
  size_t start_ = 0;
  size_t bytes_received_ = 0;
};

}  // namespace gpuqual
