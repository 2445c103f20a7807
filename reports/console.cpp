#include "reports/console.hpp"

#include <fmt/format.h>

#include "core/base/text.hpp"
#include "reports/formats.hpp"

namespace gpuqual {
namespace {

std::string heading(const Run& run) {
  const RunStarted& start = run.start;
  return fmt::format("gpuqual {} on {}: level {}, seed {}\n", start.version, start.host,
                     to_string(start.level), start.seed) +
         (run.is_virtual() ? rehearsal_notice(*run.start.virtual_node) + '\n' : "");
}

std::string result_line(const Result& result) {
  std::string detail = first_line(result.message);
  if (detail.empty() && !result.measurements.empty())
    detail = describe(result.measurements.front());
  return trimmed(fmt::format("{:<8}{:<{}} {:<33} {:5.1f} s  {}", to_string(result.status),
                             place_of(result), result.condition ? 33 : 17, result.check,
                             result.seconds, detail)) +
         '\n';
}

std::string running_line(const Run::InFlight& running, double now) {
  const Result& result = running.result;
  std::string line =
      fmt::format("{:<17} {} {:.0f} s", place_of(result), result.check, now - running.since);
  for (const auto& [sensor, unit] : {std::pair{sensor::kEngineClock, "MHz"},
                                     {sensor::kPower, "W"},
                                     {sensor::kTemperature, "C"}}) {
    const auto range = result.telemetry.sensors.find(sensor);
    if (range == result.telemetry.sensors.end()) continue;
    line += fmt::format("  {:.0f} {}", range->second.max, unit);
  }
  return line + "  " + result.step.value_or("");
}

}  // namespace

std::string Console::lasting_lines(const Run& run, const Event& event) const {
  if (std::holds_alternative<RunStarted>(event.body)) return heading(run);
  if (std::holds_alternative<Resumed>(event.body)) {
    return heading(run) + fmt::format("Going on after {}\n", progress_text(run));
  }
  if (const auto* overturned = std::get_if<Overturned>(&event.body)) {
    Result shown = run.results.at(run.latest(*overturned));
    shown.message = overturned->message;
    return result_line(shown);
  }
  if (!std::holds_alternative<Result>(event.body)) return "";
  const Result& result = run.results.back();
  // On a terminal, good news goes into the live count and keeps bad news on the screen.
  return terminal_ && result.status <= Status::kSkip ? "" : result_line(result);
}

std::string Console::live_lines(const Run& run) {
  const size_t done = run.forgotten_results + run.results.size();
  const size_t total = done + run.in_flight.size() + run.waiting.size();
  std::vector<std::string> lines = {
      fmt::format("{} of {} checks done, {:.0f} s", done, total, run.seconds)};
  for (const Run::InFlight& running : run.in_flight) {
    if (static_cast<int>(lines.size()) + 1 >= terminal_->rows) break;
    lines.push_back(running_line(running, run.seconds));
  }
  // A line that wrapped could not be erased again.
  for (std::string& line : lines) {
    line = printable(whole_characters(first_line(line), terminal_->columns - 1));
  }
  live_line_count_ = static_cast<int>(lines.size());
  return join(lines, "\n") + '\n';
}

void Console::show(const Run& run, const Event& event) {
  std::string text;
  if (live_line_count_ > 0) text = fmt::format("\r\033[{}A\033[J", live_line_count_);
  live_line_count_ = 0;
  text += printable(lasting_lines(run, event));
  if (terminal_ && !std::holds_alternative<RunFinished>(event.body)) text += live_lines(run);
  out_ << text << std::flush;
}

}  // namespace gpuqual
