#include "runner/supervisor/ras_watch.hpp"

#include <fmt/format.h>

#include <utility>

#include "core/base/json.hpp"
#include "core/base/text.hpp"

namespace gpuqual {
namespace {

// Reading makes the firmware scan its error banks.
constexpr Seconds kRasPeriod = 2s;

}  // namespace

void RasWatch::refresh() {
  ++refreshes_;
  refresh_wanted_ = true;
  is_fresh_ = false;
  advance();
}

// The watch on the sensors reports a driver that does not answer.
bool RasWatch::is_up_to_date() const {
  return unanswered_ ? since(asked_) >= kMonitorPatience : !refresh_wanted_;
}

void RasWatch::advance() {
  if (unanswered_ || (!refresh_wanted_ && since(asked_) < kRasPeriod)) return;
  refresh_wanted_ = false;
  unanswered_ = true;
  asked_ = Clock::now();
  monitor_.post(gpu_.index, request::ReadCounters(), [this](const Answer<ErrorCounts>& answer) {
    unanswered_ = false;
    is_fresh_ = answer.value && !refresh_wanted_;
    if (answer.value) take(*answer.value);
  });
}

void RasWatch::take(const ErrorCounts& counts) {
  const bool is_first = !latest_;
  if (is_first) latest_.emplace();
  for (auto& [name, count] : *latest_) count.reset();
  for (const auto& [name, count] : counts) {
    (*latest_)[name] = count;
    if (!count) continue;
    const auto [known, is_new] = last_known_.try_emplace(name, *count);
    // The passive checks never saw this one, perhaps because the GPU was asleep.
    if (is_new && !is_first && *count > accepted_[name] && name.ends_with(".uncorrectable")) {
      recorder_.report(kind::kRasUncorrectable, gpu_.device_pci(),
                       fmt::format("the {} count of GPU {} was {} when it could first be read",
                                   name, gpu_.index, *count));
    }
    // A reset can set a counter back; it then rises from there.
    const int64_t before = std::exchange(known->second, *count);
    if (*count > before) judge_rise(name, before, *count);
  }
}

void RasWatch::judge_rise(const std::string& name, int64_t from, int64_t to) {
  risen_[name] += to - from;
  const CounterMeaning meaning = meaning_of_counter(name);
  auto& recent = last_minute_[name];
  recent.emplace_back(recorder_.now(), to - from);
  while (recent.front().first < recent.back().first - 60) recent.pop_front();
  int64_t count = 0;
  for (const auto& [time, rise] : recent) count += rise;
  const std::optional<Severity> severity = severities_[name] = meaning.severity_of(count, 1);
  if (!severity) return;
  recorder_.record(make_finding(meaning.finding, gpu_.device_pci(),
                                fmt::format("the {} count of GPU {} rose from {} to {} {}", name,
                                            gpu_.index, from, to, what_is_running()),
                                severity));
}

std::string RasWatch::what_is_running() const {
  const Run& run = recorder_.run();
  std::vector<std::string> checks;
  for (const Run::InFlight& running : run.in_flight) {
    const Result& check = running.result;
    if (check.gpu && run.node.find(*check.gpu)->device_pci() != gpu_.device_pci()) continue;
    checks.push_back(fmt::format("{} ({})", check.check, place_of(check)));
  }
  return checks.empty() ? "between checks" : "during " + join_at_most(checks, 2);
}

RasWatch::Rises RasWatch::rises_since(const Mark& mark) const {
  Rises rises = risen_;
  for (const auto& [name, before] : mark.risen) rises[name] -= before;
  std::erase_if(rises, [](const auto& entry) { return entry.second == 0; });
  return rises;
}

std::optional<RasWatch::Rises> RasWatch::changes_since(const Mark& mark) const {
  const Rises rises = rises_since(mark);
  const bool all_known = is_fresh_ && !latest_->empty() && unreadable_counters(*latest_).empty();
  return all_known || !rises.empty() ? std::optional(rises) : std::nullopt;
}

void RasWatch::add_changes(const Mark& mark, Result& result) const {
  if (result.status == Status::kSkip) return;
  const std::string of_gpu = result.gpu ? "" : fmt::format(" of GPU {}", gpu_.index);
  for (const auto& [name, rise] : rises_since(mark)) {
    result.notes[name + of_gpu] = fmt::format("{:+}", rise);
    const std::optional<Severity>& severity = severities_.at(name);
    if (!severity) continue;
    result.worsen(status_for(*severity),
                  fmt::format("the {} count{} rose by {}", name, of_gpu, rise));
  }
  if (refreshes_ == mark.refreshes) return;
  // Another partition may have asked since, which leaves the latest reading good for this check.
  const bool was_read = is_fresh_ || (latest_ && !is_up_to_date());
  const std::string unknown = was_read ? join(unreadable_counters(*latest_)) : "them";
  if (unknown.empty()) return;
  result.leave_out("error counters" + of_gpu, "not measured: could not read " + unknown);
}

}  // namespace gpuqual
