#include "core/base/line_stream.hpp"

#include <fcntl.h>
#include <poll.h>
#include <sys/socket.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <vector>

namespace gpuqual {
namespace {

int poll_milliseconds(Seconds time) {
  return static_cast<int>(std::ceil(std::clamp(time.count(), 0.0, 3600.0) * 1000));
}

}  // namespace

LineStream::LineStream(int fd, size_t longest_line) : fd_(fd), longest_line_(longest_line) {
  fcntl(fd_, F_SETFL, fcntl(fd_, F_GETFL) | O_NONBLOCK);
  fcntl(fd_, F_SETFD, FD_CLOEXEC);
}

LineStream::~LineStream() { close(fd_); }

std::optional<std::string> LineStream::take_line() {
  const size_t pending = buffer_.size() - start_;
  const size_t newline = buffer_.find('\n', start_);
  const bool whole = newline != std::string::npos;
  if (!whole && pending < longest_line_ && !(closed_ && pending > 0)) return std::nullopt;
  std::string line = buffer_.substr(start_, whole ? newline - start_ : longest_line_);
  start_ += line.size() + (whole ? 1 : 0);
  return line;
}

bool LineStream::fill() {
  if (closed_) return false;
  buffer_.erase(0, start_);
  start_ = 0;
  std::array<char, 1 << 16> chunk;
  const ssize_t count = read(fd_, chunk.data(), chunk.size());
  if (count < 0 && (errno == EAGAIN || errno == EINTR)) return false;
  closed_ = count <= 0;
  if (closed_) return true;
  buffer_.append(chunk.data(), count);
  bytes_received_ += count;
  return true;
}

std::optional<std::string> LineStream::read_line(Seconds patience) {
  const auto began = Clock::now();
  while (true) {
    if (auto line = take_line()) return line;
    if (fill()) continue;
    if (closed_ || since(began) >= patience) return std::nullopt;
    wait_for_any(std::array{this}, patience - since(began));
  }
}

bool LineStream::write_line(const std::string& line) {
  const std::string bytes = line + '\n';
  for (size_t done = 0; done < bytes.size();) {
    const ssize_t sent = send(fd_, bytes.data() + done, bytes.size() - done, MSG_NOSIGNAL);
    if (sent >= 0) {
      done += sent;
      continue;
    }
    pollfd room{fd_, POLLOUT, 0};
    if (errno != EAGAIN && errno != EINTR) return false;
    stalled_ = stalled_ || poll(&room, 1, poll_milliseconds(10s)) == 0;
    if (stalled_) return false;
  }
  return true;
}

void LineStream::wait_for_any(std::span<LineStream* const> streams, Seconds patience) {
  std::vector<pollfd> watched;
  for (const LineStream* stream : streams) {
    if (stream->buffer_.find('\n', stream->start_) != std::string::npos) return;
    if (!stream->closed_) watched.push_back({stream->fd_, POLLIN, 0});
  }
  poll(watched.data(), watched.size(), poll_milliseconds(patience));
}

}  // namespace gpuqual
