// The monitor's answers, from any of its threads.
#pragma once

#include <mutex>

#include "core/base/json.hpp"
#include "core/base/line_stream.hpp"

namespace gpuqual::monitor {

class Replies {
 public:
  explicit Replies(LineStream& channel) : channel_(channel) {}

  // Sends what `answer` returns, or else what it throws.
  template <class Answer>
  void send(int64_t id, const Answer& answer) {
    Json reply{{"id", id}};
    try {
      reply["value"] = answer();
    } catch (const std::exception& error) {
      reply["error"] = error.what();
    }
    const std::lock_guard lock(mutex_);
    channel_.write_line(dump(reply));
  }

 private:
  LineStream& channel_;
  std::mutex mutex_;
};

}  // namespace gpuqual::monitor
