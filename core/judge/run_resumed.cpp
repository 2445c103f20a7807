// What a run makes of being stopped and resumed. docs/burn-in.md has the rules.
#include <fmt/format.h>

#include <algorithm>

#include "core/base/text.hpp"
#include "core/judge/run.hpp"

namespace gpuqual {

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
  for (const InFlight& running : in_flight) waiting.push_back(running.result);
  in_flight.clear();
  unsampled_results_.clear();
  if (event.after_reboot) bookmark = {};
  finished_ = false;
  cut_short.reset();
  resumes.push_back(event);
}

void Run::add(const Bookmark& event) {
  if (event.kernel_log) bookmark.kernel_log = event.kernel_log;
  for (const auto& [device, counts] : event.counts) bookmark.counts[device] = counts;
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
