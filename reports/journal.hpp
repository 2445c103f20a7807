// events.jsonl: written as things happen, so that it outlives a hang, a kill or a reboot.
#pragma once

#include <filesystem>

#include "reports/run.hpp"

namespace gpuqual {

constexpr const char* kJournalName = "events.jsonl";

// A run's first event holds the site's files.
constexpr size_t kLongestEvent = 16 << 20;

class JournalWriter {
 public:
  // Creates the folder if need be. Throws if it already holds a run.
  explicit JournalWriter(const std::filesystem::path& folder);
  ~JournalWriter();
  JournalWriter(const JournalWriter&) = delete;
  JournalWriter& operator=(const JournalWriter&) = delete;

  // Throws std::system_error, and then leaves nothing of the event in the file.
  void append(const Event& event);

 private:
  [[noreturn]] void give_up();

  std::filesystem::path path_;
  int fd_ = -1;
  off_t size_ = 0;
};

// The run in `folder`, closed. A torn last line is what a kill or a reboot leaves, and is passed
// over; damage anywhere else is an error.
Run read_run(const std::filesystem::path& folder);

}  // namespace gpuqual
