// The one way into a run: an event goes to the journal first, then to the run and the console.
#pragma once

#include "core/base/clock.hpp"
#include "core/model/journal.hpp"
#include "reports/console.hpp"

namespace gpuqual {

class Recorder {
 public:
  // Throws if the folder cannot be written, or holds a run or its reports. One that `resumes` takes
  // up the folder's run instead, and throws if that is still going.
  Recorder(const std::filesystem::path& folder, Console console, bool resumes = false);

  // If the journal cannot be written, the run is interrupted, and what remains of it is kept here.
  void record(EventBody body);

  void report(const FindingKind& kind, std::optional<std::string> pci, std::string message);

  // A soak holds one round at a time, and reads them all back from the journal when it is over.
  void forget_results() { run_.forget_results(); }
  void recall_results();

  // The whole run, closed. Nothing more can be recorded.
  Run take_run();

  const std::optional<std::string>& journal_error() const { return journal_error_; }

  double now() const { return since(began_).count(); }
  const Run& run() const { return run_; }
  const std::filesystem::path& folder() const { return folder_; }

 private:
  void write(const Event& event);
  Replay whole_replay() const;

  Clock::time_point began_ = Clock::now();
  std::filesystem::path folder_;
  JournalWriter journal_;
  Console console_;
  Run run_;
  std::optional<std::string> journal_error_;
  std::vector<Event> unwritten_;
};

}  // namespace gpuqual
