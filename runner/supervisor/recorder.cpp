#include "runner/supervisor/recorder.hpp"

#include "core/judge/run.hpp"
#include "core/model/finding.hpp"
#include "reports/formats.hpp"
#include "runner/supervisor/interrupt.hpp"

namespace gpuqual {

Recorder::Recorder(const std::filesystem::path& folder, Console console)
    : folder_(folder), journal_(folder), console_(console) {
  require_no_reports_in(folder);
}

void Recorder::record(EventBody body) {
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

void Recorder::recall_results() try {
  if (run_.forgotten_results == 0) return;
  Run whole;
  whole.results.reserve(run_.forgotten_results + run_.results.size() + run_.waiting.size() +
                        run_.in_flight.size() + 1);
  replay_of(folder_)([&](const Event& event) { whole.apply(event); });
  for (const Event& event : unwritten_) whole.apply(event);
  if (whole.results.size() != run_.forgotten_results + run_.results.size()) {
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
  run_.close();
  return std::move(run_);
}

void Recorder::report(const FindingKind& kind, std::optional<std::string> pci,
                      std::string message) {
  record(make_finding(kind, std::move(pci), std::move(message)));
}

}  // namespace gpuqual
