// telemetry.csv: every sample, in RFC 4180's form.
#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <set>

#include "core/base/clock.hpp"
#include "core/base/text.hpp"
#include "reports/formats.hpp"
#include "reports/timeline.hpp"

namespace gpuqual {
namespace {

std::string csv_text(std::string_view raw) {
  std::string text = printable(raw);
  // A spreadsheet takes these for the start of a formula, quoted or not.
  if (trimmed(text).find_first_of("=+-@") == 0) text.insert(0, "'");
  // In some languages it splits at semicolons and tabs.
  if (text.find_first_of(",\"\n;\t") == std::string::npos) return text;
  std::string quoted = "\"";
  for (const char letter : text) quoted.append(letter == '"' ? 2 : 1, letter);
  return quoted + '"';
}

class TelemetryRows {
 public:
  TelemetryRows(const ReportSource& source, std::ostream& out) : run_(source.run), out_(out) {
    for (const auto& [gpu, trace] : source.timeline().gpus) {
      for (const auto& [name, sensor] : trace.sensors) sensors_.insert(name);
    }
    out_ << "seconds,utc,gpu,pci,check,xnack,sleep_state";
    for (const std::string& name : sensors_) out_ << ',' << csv_text(name);
    if (has_conditions_) out_ << ",condition";
    end_line();
  }

  void take(const Event& event) {
    if (const auto* sample = std::get_if<Sample>(&event.body)) {
      write_row(*sample, event.time);
    } else if (const auto* started = std::get_if<CheckStarted>(&event.body)) {
      running_[started->gpu] = *started;
    } else if (const auto* result = std::get_if<Result>(&event.body)) {
      const auto found = running_.find(result->gpu);
      if (found != running_.end() && found->second == *result) running_.erase(found);
    } else if (std::holds_alternative<Resumed>(event.body)) {
      running_.clear();
    }
  }

 private:
  Case running_on(int gpu) const {
    auto found = running_.find(gpu);
    if (found == running_.end()) found = running_.find(std::nullopt);
    return found == running_.end() ? Case() : found->second;
  }

  void write_row(const Sample& sample, double time) {
    const Gpu* gpu = run_.node.find(sample.gpu);
    const Case running = running_on(sample.gpu);
    const std::optional<double> date = run_.unix_time(time);
    std::string line =
        fmt::format("{:.3f},{},{},{},{},{},{}", time, date ? utc_text(*date) : "", sample.gpu,
                    gpu != nullptr ? csv_text(gpu->pci) : "", csv_text(running.check),
                    running.xnack ? to_string(*running.xnack) : "",
                    sample.sleep_state ? to_string(*sample.sleep_state) : "");
    for (const std::string& name : sensors_) {
      const std::optional<double> value = sample.sensor(name);
      line += value && std::isfinite(*value) ? fmt::format(",{}", *value) : ",";
    }
    if (has_conditions_) line += ',' + label_of(running.condition);
    out_ << line;
    end_line();
  }

  // CSV has no comments, and a mark on every line survives sorting and joining files.
  void end_line() { out_ << (run_.is_virtual() ? ",REHEARSAL\r\n" : "\r\n"); }

  const Run& run_;
  std::ostream& out_;
  std::set<std::string> sensors_;
  const bool has_conditions_ = std::ranges::any_of(
      run_.results, [](const Result& result) { return result.condition.has_value(); });
  std::map<std::optional<int>, Case> running_;
};

}  // namespace

void write_csv(const ReportSource& source, std::ostream& out) {
  TelemetryRows rows(source, out);
  source.replay([&](const Event& event) { rows.take(event); });
}

}  // namespace gpuqual
