// What a run makes of being stopped and resumed. docs/burn-in.md has the rules.
#include <fmt/format.h>

#include <algorithm>

#include "core/base/clock.hpp"
#include "core/judge/run.hpp"

namespace gpuqual {

namespace {

Case case_as_planned(Case which) {
  if (which.condition && which.condition->on_any_gpu) which.gpu.reset();
  return which;
}

}  // namespace

// All follows from this one event, so a kill during the resume can neither lose nor repeat it.
void Run::add(const Resumed& event) {
  const bool went_down = event.after_reboot && !finished_;
  if (went_down && in_flight.empty()) {
    add(make_finding(kind::kNodeRebooted, std::nullopt, "the node went down between two checks"));
  }
  while (went_down && !in_flight.empty()) {
    Result result = in_flight.front().result;
    result.status = Status::kCrash;
    result.seconds = seconds - in_flight.front().since;
    result.message = "the node went down while it ran";
    if (result.step) result.message += fmt::format(", in step '{}'", *result.step);
    const Gpu* gpu = result.gpu ? node.find(*result.gpu) : nullptr;
    add(finding_from(result, kind::kNodeRebooted,
                     gpu != nullptr ? std::optional(gpu->pci) : std::nullopt, result.message));
    add(std::move(result));
  }
  if (event.after_reboot && !went_down) {
    add(make_finding(kind::kNodeRebooted, std::nullopt,
                     fmt::format("the run was {}, and the node has been rebooted since",
                                 cut_short.value_or("stopped")),
                     Severity::kWarn));
  }
  for (const InFlight& running : in_flight) waiting.push_back(case_as_planned(running.result));
  in_flight.clear();
  unsampled_results_.clear();
  if (event.after_reboot) bookmark_is_of_earlier_boot = true;
  finished_ = false;
  cut_short.reset();
  resumes.push_back({event, seconds, went_down});
}

std::optional<double> Run::unix_time(double time) const {
  const auto resume = std::find_if(resumes.rbegin(), resumes.rend(),
                                   [&](const Resume& one) { return one.time < time; });
  const bool is_later = resume != resumes.rend();
  const auto began = parse_utc(is_later ? resume->resumed : start.started);
  return began ? std::optional(*began + time - (is_later ? resume->time : 0)) : std::nullopt;
}

size_t Run::rounds_done() const {
  const bool is_open = has_broken_round_ || !waiting.empty() || !in_flight.empty();
  return rounds - std::min<size_t>(rounds, is_open ? 1 : 0);
}

std::optional<Status> Run::status_before_resume(const Case& which) const {
  if (resumes.empty()) return std::nullopt;
  const Case planned = case_as_planned(which);
  if (std::ranges::find(waiting, planned) != waiting.end()) return std::nullopt;
  const auto done = std::ranges::find_if(results, [&](const Result& result) {
    return result.check == which.check && case_as_planned(result) == planned;
  });
  return done == results.end() ? std::nullopt : std::optional(done->status);
}

size_t Run::reboots() const { return std::ranges::count(resumes, true, &Resume::after_reboot); }

void Run::add(const Bookmark& event) {
  bookmark_time = seconds;
  bookmark_is_of_earlier_boot = false;
  if (event.kernel_log) bookmark.kernel_log = event.kernel_log;
  for (const auto& [device, counts] : event.counts) {
    for (const auto& [name, count] : counts) bookmark.counts[device][name] = count;
  }
}

// Each resume reads the pins again. One that was ever not met stays so.
void Run::add(const Acceptance& event) {
  if (!acceptance) acceptance = event;
  for (const PinReading& pin : event.pins) {
    for (PinReading& known : acceptance->pins) {
      if (known.is_met && known.name == pin.name && known.gpu == pin.gpu) known = pin;
    }
  }
}

}  // namespace gpuqual
