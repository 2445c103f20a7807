// events.jsonl: written as things happen, so that it outlives a hang, a kill or a reboot.
#pragma once

#include <filesystem>
#include <functional>

#include "core/model/event.hpp"

namespace gpuqual {

constexpr const char* kJournalName = "events.jsonl";

// A run's first event holds the site's files.
constexpr size_t kLongestEvent = 16 << 20;

class JournalWriter {
 public:
  // Creates the folder if need be. Throws if it already holds a run.
  explicit JournalWriter(const std::filesystem::path& folder);
  // Goes on with the folder's run, without its torn last line. Throws if another process has it.
  struct GoOn {};
  JournalWriter(const std::filesystem::path& folder, GoOn);
  ~JournalWriter();
  JournalWriter(const JournalWriter&) = delete;
  JournalWriter& operator=(const JournalWriter&) = delete;

  // Throws std::system_error, and then leaves nothing of the event in the file.
  void append(const Event& event);

 private:
  void mend_last_line();
  [[noreturn]] void give_up();

  std::filesystem::path path_;
  int fd_ = -1;
  off_t size_ = 0;
};

// A run's events once more, one at a time. A Run keeps no samples, so formats that need them
// stream.
using EventVisitor = std::function<void(const Event&)>;
using Replay = std::function<void(const EventVisitor&)>;

// kOutcomes passes over samples and steps, which are most of a journal, without parsing them.
// kStart ends soon after the first event.
enum class Detail { kAll, kOutcomes, kStart };

// Reads the folder's events.jsonl at each call, as far as it reached when this was made: a run
// that is still going must look the same to every format. A torn last line is what a kill or a
// reboot leaves, and is passed over; damage anywhere else is an error.
Replay replay_of(const std::filesystem::path& folder, Detail detail = Detail::kAll);

// Gives an event of release 1 the fields that its `line` has only in sentences.
void upgrade_event(Event& event, const Json& line);

}  // namespace gpuqual
