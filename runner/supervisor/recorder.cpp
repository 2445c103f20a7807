#include "runner/supervisor/recorder.hpp"

#include "core/judge/run.hpp"
#include "core/model/finding.hpp"
#include "reports/formats.hpp"
#include "runner/supervisor/advice.hpp"
#include "runner/supervisor/interrupt.hpp"

namespace gpuqual {

Recorder::Recorder(const std::filesystem::path& folder, Console console, bool resumes)
    : folder_(folder),
      journal_(resumes ? JournalWriter(folder, JournalWriter::GoOn()) : JournalWriter(folder)),
      console_(console) {
  if (!resumes) {
    require_no_reports_in(folder);
    return;
  }
  replay_of(folder)([&](const Event& event) {
    if (std::holds_alternative<Planned>(event.body)) run_.forget_results();
    run_.apply(event);
  });
  began_ = Clock::now() - std::chrono::duration_cast<Clock::duration>(Seconds(run_.seconds));
}

void Recorder::record(EventBody body) {
  if (auto* finding = std::get_if<Finding>(&body)) fit_advice(*finding, run_, folder_);
  const Event event{now(), std::move(body)};
  write(event);
  run_.apply(event);
  console_.show(run_, event);
}

void Recorder::write(const Event& event) {
  try {
    if (!journal_error_) return journal_.append(event);
  } catch (const std::system_error& error) {
    journal_error_ = error.what();
    interrupt(error.what());
  }
  unwritten_.push_back(event);
}

Replay Recorder::whole_replay() const {
  return [written = replay_of(folder_), unwritten = unwritten_](const EventVisitor& visit) {
    written(visit);
    for (const Event& event : unwritten) visit(event);
  };
}

void Recorder::recall_results() try {
  if (run_.forgotten_results == 0) return;
  Run whole;
  whole_replay()([&](const Event& event) {
    if (std::holds_alternative<Planned>(event.body)) whole.fold_if_long();
    whole.apply(event);
  });
  if (whole.result_count() != run_.forgotten_results + run_.results.size()) {
    throw std::runtime_error("events.jsonl in " + folder_.string() + " has lost results");
  }
  run_ = std::move(whole);
} catch (const std::runtime_error& error) {
  // The last round and the findings of all rounds must then stand for the run.
  if (!journal_error_) journal_error_ = error.what();
  run_.forgotten_results = 0;
}

Run Recorder::take_run() {
  recall_results();
  if (run_.result_count() > run_.results.size()) run_.replay = whole_replay();
  run_.close();
  return std::move(run_);
}

void Recorder::report(const FindingKind& kind, std::optional<std::string> pci,
                      std::string message) {
  record(make_finding(kind, std::move(pci), std::move(message)));
}

}  // namespace gpuqual
