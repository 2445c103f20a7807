#include "diagnosis/call_traces.hpp"

#include <utility>

#include "core/base/text.hpp"
#include "diagnosis/log_line.hpp"

namespace gpuqual::diagnosis {
namespace {

// Registers and the list of modules stand between a header and its frames.
constexpr uint64_t kLongestReport = 100;
constexpr size_t kQuotedOfHeader = 240;
constexpr size_t kQuotedOfFrame = 120;

constexpr LogPattern kStuckInDriver = {kind::kDriverHang, Needs::kNothing};
constexpr LogPattern kCrashInDriver = {kind::kDriverCrash, Needs::kNothing};
constexpr LogPattern kWarningInReset = {kind::kGpuReset, Needs::kNothing};

}  // namespace

std::optional<Sighting> CallTraces::follow(std::string_view line, uint64_t line_number,
                                           Clues clues) {
  // A crash is announced by several lines, such as "BUG:" and then "Oops:".
  const bool goes_on =
      open_ && !open_->has_frames && open_->header.has(Clue::kOops) && clues.has(Clue::kOops);
  const bool begins = clues.has_any(kHeaders) && !goes_on;
  const bool ends = open_ && (begins || clues.has(Clue::kEndOfTrace) ||
                              line_number - open_->first_line > kLongestReport);
  if (ends) {
    ended_ = *std::exchange(open_, std::nullopt);
    if (!ended_.has_frames && !frameless_header_) frameless_header_ = ended_.evidence;
  }
  std::optional<Sighting> ended = ends ? sighting_of(ended_) : std::nullopt;
  if (begins) open_ = Report{clues, line_number, clipped(line, kQuotedOfHeader)};
  if (!open_ || !clues.has(Clue::kFrame) || clues.has(Clue::kStaleFrame)) return ended;

  open_->has_frames = true;
  open_->is_in_reset = open_->is_in_reset || clues.has(Clue::kResetFrame);
  if (clues.has(Clue::kDriverFrame) && !std::exchange(open_->is_in_driver, true) && !begins) {
    open_->evidence += " ... " + clipped(trimmed(split_line(line).message), kQuotedOfFrame);
  }
  return ended;
}

std::optional<Sighting> CallTraces::sighting_of(const Report& report) {
  const auto as = [&](const LogPattern& pattern, Severity severity) {
    return Sighting{pattern, severity, std::nullopt, report.first_line, report.evidence};
  };
  if (!report.is_in_driver) return std::nullopt;
  if (report.header.has(Clue::kStuckTask)) return as(kStuckInDriver, Severity::kFail);
  if (report.header.has(Clue::kOops)) return as(kCrashInDriver, Severity::kFail);
  // The driver often warns as it takes a GPU down for a reset, which is then the news.
  if (report.is_in_reset) return as(kWarningInReset, Severity::kFail);
  // The display code warns on many healthy desktops.
  if (report.header.has(Clue::kDisplayCode)) return std::nullopt;
  return as(kCrashInDriver, Severity::kWarn);
}

std::optional<Sighting> CallTraces::unfinished() const {
  return open_ ? sighting_of(*open_) : std::nullopt;
}

std::optional<std::string> CallTraces::header_without_frames() const {
  if (!frameless_header_ && open_ && !open_->has_frames) return open_->evidence;
  return frameless_header_;
}

}  // namespace gpuqual::diagnosis
