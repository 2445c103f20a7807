#include "reports/html/run/chart.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <set>
#include <utility>

namespace gpuqual::html {
namespace {

constexpr int kChartWidth = 1120;
constexpr int kPlotLeft = 66;
constexpr int kPlotWidth = 910;
constexpr int kPlotRight = kPlotLeft + kPlotWidth;
constexpr double kStripHeight = 15;
constexpr double kLaneGap = 5;

std::string box_path(int left, int right, double top, double height) {
  return fmt::format("M{} {}H{}v{}H{}z", left, top, right, height, left);
}

Html filled(std::string_view path, const char* colour, const Html& title = {}) {
  return tag("path", {{"d", path}, {"fill", colour}}, title);
}

const char* strip_colour(Status status) {
  if (status == Status::kPass) return "#bfe3cb";
  return status == Status::kSkip ? kRuleInk : look_of(status).ink;
}

// The same for all GPUs, so that their charts can be compared by eye.
std::pair<double, double> common_scale(const Timeline& timeline, const std::vector<Curve>& curves) {
  double least = 0;
  double most = 1;
  for (const auto& [gpu, trace] : timeline.gpus) {
    for (const Curve& curve : curves) {
      const auto sensor = trace.sensors.find(curve.sensor);
      if (sensor == trace.sensors.end()) continue;
      least = std::min(least, sensor->second.overall.low.value);
      most = std::max(most, sensor->second.overall.high.value);
    }
  }
  return {least, most};
}

std::string range_text(const Extremes& range) {
  const std::string low = figure_text(std::round(range.low.value));
  const std::string high = figure_text(std::round(range.high.value));
  return low == high ? low : low + "–" + high;
}

double tick_step(double seconds) {
  constexpr int kMostTicks = 10;
  for (const double step : {0.01, 0.05, 0.2, 1.0, 2.0, 5.0, 10.0, 30.0, 60.0, 120.0, 300.0, 600.0,
                            1800.0, 3600.0, 10800.0, 21600.0, 86400.0}) {
    if (seconds <= kMostTicks * step) return step;
  }
  return seconds / kMostTicks;
}

}  // namespace

Chart::Chart(const Run& run, const Timeline& timeline)
    : seconds_(std::max(run.seconds, 1e-3)), timeline_(timeline) {}

int Chart::x_at(double seconds) const {
  return kPlotLeft + static_cast<int>(kPlotWidth * std::clamp(seconds / seconds_, 0.0, 1.0));
}

// A curve must not bridge a time in which nothing was read.
bool Chart::is_gap(int slice, int next) const {
  constexpr double kLongestPauseSeconds = 1.5;
  return next - slice > 1 && (next - slice) * timeline_.slice_seconds > kLongestPauseSeconds;
}

void Chart::add_title(const std::string& title, const std::string& detail, Status worst) {
  const Look look = look_of(worst);
  Html text = {title,
               tag("tspan", {{"fill", kFaintInk}, {"font-weight", "normal"}}, "\u2002" + detail)};
  if (worst >= Status::kWarn) {
    text += tag("tspan", {{"fill", look.ink}}, {"\u2002", look.symbol, " ", to_string(worst)});
  }
  lanes_ += tag("text", {{"y", "20"}, {"font-size", "15"}, {"font-weight", "bold"}, {"fill", kInk}},
                text);
  top_ = bottom_ = 26;
}

void Chart::add_checks(const std::string& label, const std::vector<CheckSpan>& checks, bool named) {
  std::array<const CheckSpan*, kPlotRight + 2> columns{};
  for (const CheckSpan& check : checks) {
    if (check.shown == Status::kSkip) continue;
    const int left = x_at(check.span.begin);
    for (int x = left; x < std::max(x_at(check.span.end), left + 1); ++x) {
      if (columns[x] == nullptr || check.shown >= columns[x]->shown) columns[x] = &check;
    }
  }
  const double top = bottom_ + kLaneGap;
  lanes_ += {caption(kPlotLeft - 8, top + 11, "end", kInk, label),
             filled(box_path(kPlotLeft, kPlotRight, top, kStripHeight), kShade)};
  std::map<Status, std::string> unnamed;
  for (int left = kPlotLeft, right = left; left <= kPlotRight; left = right) {
    const CheckSpan* check = columns[left];
    const auto continues = [&](const CheckSpan* next) {
      return next == check || (!named && next && check && next->shown == check->shown);
    };
    while (right <= kPlotRight && continues(columns[right])) ++right;
    if (check == nullptr) continue;
    if (!named) {
      unnamed[check->shown] += fmt::format("M{} 0H{}", left, right);
      continue;
    }
    const Result& result = *check->result;
    const std::string name = clipped(result.check, 60);
    lanes_ += filled(
        box_path(left, std::max(right - 1, left + 1), top, kStripHeight),
        strip_colour(check->shown),
        tag("title", fmt::format("{} ({}): {}", name, place_of(result), to_string(result.status))));
    if (5.6 * name.size() + (check->shown >= Status::kWarn ? 18 : 6) < right - left) {
      lanes_ +=
          caption(left + 4, top + 11, "start", check->shown >= Status::kWarn ? "#fff" : kInk, name);
    }
  }
  for (const auto& [status, path] : unnamed) {
    lanes_ += tag("g", {{"transform", fmt::format("translate(0 {})", top + kStripHeight / 2)}},
                  stroked(path, strip_colour(status), kStripHeight));
  }
  bottom_ = top + kStripHeight;
  add_check_marks(checks);
}

// The symbol of each failure, at its end. Of those too close to tell apart, the worst is shown.
void Chart::add_check_marks(const std::vector<CheckSpan>& checks) {
  constexpr int kMarkWidth = 14;
  std::map<Status, std::pair<std::string, std::string>> boxes_and_places;
  std::map<Status, std::string> symbols;
  std::set<int> taken;
  for (const Status status : {Status::kCrash, Status::kHang, Status::kFail, Status::kWarn}) {
    for (const CheckSpan& check : checks) {
      if (check.shown != status) continue;
      const int x = x_at(check.span.end);
      const auto neighbour = taken.upper_bound(x - kMarkWidth);
      if (neighbour != taken.end() && *neighbour < x + kMarkWidth) continue;
      taken.insert(x);
      auto& [boxes, places] = boxes_and_places[status];
      boxes +=
          box_path(x - kMarkWidth / 2, x + kMarkWidth / 2, bottom_ - kStripHeight, kStripHeight);
      places += fmt::format("{} ", x);
      symbols[status] += look_of(status).symbol;
    }
  }
  for (const auto& [status, drawn] : boxes_and_places) {
    lanes_ += {filled(drawn.first, look_of(status).ink), tag("text",
                                                             {{"x", drawn.second},
                                                              {"y", bottom_ - 3.5},
                                                              {"text-anchor", "middle"},
                                                              {"font-weight", "bold"},
                                                              {"fill", "#fff"}},
                                                             symbols[status])};
  }
}

// Along the highest reading of each slice and back along the lowest.
std::string Chart::envelope(const SensorTrace& sensor, double bottom, double scale,
                            double least) const {
  const auto point = [&](const SensorReading& reading) {
    return fmt::format("{} {} ", x_at(reading.time),
                       std::lround(bottom - (reading.value - least) * scale));
  };
  std::string path;
  std::string out;
  std::string back;
  for (auto slice = sensor.slices.begin(); slice != sensor.slices.end(); ++slice) {
    out += point(slice->second.high);
    back.insert(0, point(slice->second.low));
    const auto next = std::next(slice);
    if (next == sensor.slices.end() || is_gap(slice->first, next->first)) {
      path.append("M").append(std::exchange(out, {})).append(std::exchange(back, {})).append("z");
    }
  }
  return path;
}

void Chart::add_sensors(const GpuTrace& trace, const char* unit, const std::vector<Curve>& curves) {
  constexpr double kHeight = 42;
  std::vector<std::pair<Curve, const SensorTrace*>> present;
  for (const Curve& curve : curves) {
    const auto sensor = trace.sensors.find(curve.sensor);
    if (sensor != trace.sensors.end()) present.emplace_back(curve, &sensor->second);
  }
  if (present.empty()) return;

  const auto [least, most] = common_scale(timeline_, curves);
  const double top = bottom_ + 2 * kLaneGap;
  bottom_ = top + kHeight;
  lanes_ += {stroked(fmt::format("M{0} {1}H{2}M{0} {3}H{2}", kPlotLeft, top, kPlotRight, bottom_),
                     kRuleInk),
             caption(kPlotLeft - 8, top + 7, "end", kFaintInk, figure_text(most) + " " + unit),
             caption(kPlotLeft - 8, bottom_, "end", kFaintInk, figure_text(least))};
  double line = top + kHeight / 2 + 4 - 7.0 * (present.size() - 1);
  for (const auto& [curve, sensor] : present) {
    const Attributes look = {{"d", envelope(*sensor, bottom_, kHeight / (most - least), least)},
                             {"stroke", curve.ink},
                             {"stroke-width", curve.thin ? 0.8 : 1.4},
                             {"stroke-linejoin", "round"},
                             {"stroke-linecap", "round"},
                             {"fill", curve.ink},
                             {"fill-opacity", "0.2"}};

    lanes_ += {tag("path", look, {}),
               caption(kPlotRight + 12, line, "start", curve.ink,
                       fmt::format("{} {} {}", curve.label, range_text(sensor->overall), unit))};
    line += 14;
  }
}

// A bar for each stretch of time, the taller the higher its level.
void Chart::add_levels(const char* label, const std::map<int, int>& levels, int highest,
                       const char* ink) {
  if (levels.empty()) return;
  bottom_ += kLaneGap + kStripHeight;
  std::string bars;
  int left = x_of_slice(levels.begin()->first);
  for (auto slice = levels.begin(); slice != levels.end(); ++slice) {
    const auto next = std::next(slice);
    const bool joins = next != levels.end() && !is_gap(slice->first, next->first);
    if (joins && next->second == slice->second) continue;
    // Level 0 is a hairline, unlike a time in which nothing was read.
    const double height = std::max(kStripHeight * slice->second / highest, 1.0);
    bars += box_path(left, x_of_slice(joins ? next->first : slice->first + 1), bottom_, -height);
    if (next != levels.end()) left = x_of_slice(next->first);
  }
  lanes_ += {caption(kPlotLeft - 8, bottom_ - 3, "end", kInk, label), filled(bars, ink)};
}

void Chart::add_sleep(const GpuTrace& trace) {
  if (trace.deepest_sleep.empty()) return;
  std::map<int, int> levels;
  SleepState deepest = SleepState::kNone;
  for (const auto& [slice, state] : trace.deepest_sleep) {
    levels[slice] = static_cast<int>(state);
    deepest = std::max(deepest, state);
  }
  add_levels("sleep", levels, static_cast<int>(SleepState::kRuntimeSuspend), "#8d9bb0");
  lanes_ += caption(kPlotRight + 12, bottom_ - 3, "start", kFaintInk,
                    fmt::format("deepest: {}", to_string(deepest)));
}

void Chart::add_flag(const GpuTrace& trace, const char* sensor, const char* label) {
  const auto found = trace.sensors.find(sensor);
  if (found == trace.sensors.end() || found->second.overall.high.value == 0) return;
  std::map<int, int> levels;
  for (const auto& [slice, extremes] : found->second.slices) {
    levels[slice] = extremes.high.value != 0 ? 1 : 0;
  }
  const char* ink = look_of(Status::kWarn).ink;
  add_levels("throttled", levels, 1, ink);
  lanes_ += caption(kPlotRight + 12, bottom_ - 3, "start", ink, label);
}

void Chart::mark_hangs(const std::vector<CheckSpan>& checks) {
  std::set<int> places;
  for (const CheckSpan& check : checks) {
    if (check.shown >= Status::kHang) places.insert(x_at(check.span.end));
  }
  for (const int x : places) {
    hang_lines_ += fmt::format("M{} {}V{}", x, top_ + kLaneGap + kStripHeight, bottom_);
  }
}

Html Chart::finish(std::string_view description) const {
  const double step = tick_step(seconds_);
  std::string ticks;
  Html labels;
  for (int i = 0; i * step <= seconds_; ++i) {
    ticks += fmt::format("M{} {}V{}", x_at(i * step), top_ + kLaneGap, bottom_ + 4);
    labels += caption(x_at(i * step), bottom_ + 16, "middle", kFaintInk, clock_text(i * step));
  }
  const Html hangs = hang_lines_.empty()
                         ? Html()
                         : tag("g", {{"stroke-dasharray", "4 3"}},
                               stroked(hang_lines_, look_of(Status::kHang).ink, 1.5));
  return drawing(kChartWidth, bottom_ + 24, description,
                 {stroked(ticks, kRuleInk, 0.6), labels, lanes_, hangs});
}

}  // namespace gpuqual::html
