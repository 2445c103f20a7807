#include "reports/history/trend_chart.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <map>

#include "core/base/clock.hpp"
#include "core/base/statistics.hpp"
#include "core/base/text.hpp"
#include "reports/html/page.hpp"

namespace gpuqual::history {
namespace {

using html::Html;
using html::tag;

constexpr double kChartWidth = 1000;
constexpr double kPlotRight = 985;
constexpr size_t kMostTraces = 8;
constexpr std::array<const char*, kMostTraces> kTraceInks = {
    "#b3201b", "#c26a00", "#1d5fb4", "#17693a", "#5b3fb0", "#0b6470", "#96105a", "#5f6b7a"};

struct Trace {
  std::string label;
  std::vector<std::pair<int64_t, double>> points;
};

Html chart_text(double x, double y, const char* anchor, const std::string& text,
                const char* ink = html::kFaintInk) {
  return tag("text", {{"x", x}, {"y", y}, {"text-anchor", anchor}, {"fill", ink}},
             printable(clipped(text, 110)));
}

Html chart_line(double x1, double y1, double x2, double y2, const char* ink, bool dashed = false) {
  return tag("line",
             {{"x1", x1},
              {"y1", y1},
              {"x2", x2},
              {"y2", y2},
              {"stroke", ink},
              {"stroke-dasharray", dashed ? "5 4" : "none"}},
             {});
}

Html chart_dots(const std::string& path, const char* ink, double size) {
  return tag("path",
             {{"d", path}, {"stroke", ink}, {"stroke-width", size}, {"stroke-linecap", "round"}},
             {});
}

Html chart_frame(double height, const std::string& description, const Html& drawing) {
  return tag("svg",
             {{"viewBox", fmt::format("0 0 {} {}", kChartWidth, height)},
              {"width", "100%"},
              {"font-size", "12"},
              {"role", "img"},
              {"aria-label", description}},
             drawing);
}

class TimeAxis {
 public:
  TimeAxis(const std::vector<Trace>& traces, double left) : left_(left) {
    for (const Trace& trace : traces) {
      first_ = std::min(first_, trace.points.front().first);
      last_ = std::max(last_, trace.points.back().first);
    }
  }

  double x(int64_t time) const {
    const double share =
        last_ == first_ ? 0.5
                        : static_cast<double>(time - first_) / static_cast<double>(last_ - first_);
    return left_ + 12 + share * (kPlotRight - left_ - 24);
  }

  Html draw(double y) const {
    Html axis = chart_line(left_, y, kPlotRight, y, html::kFaintInk);
    const int64_t days = (last_ - first_) / kDay;
    const int64_t step =
        days >= 2 ? kDay * (days / 6 + 1) : std::max<int64_t>(1, (last_ - first_) / 3);
    for (int64_t time = first_; time <= last_; time += step) {
      const std::string clock = utc_text(static_cast<double>(time)).substr(11, 8);
      const double middle = std::min(x(time), kChartWidth - (days >= 2 ? 38 : 66));
      axis += {chart_line(x(time), y, x(time), y + 4, html::kFaintInk),
               chart_text(middle, y + 17, "middle", day_of(time) + (days >= 2 ? "" : ' ' + clock))};
    }
    return axis;
  }

 private:
  double left_;
  int64_t first_ = INT64_MAX;
  int64_t last_ = INT64_MIN;
};

std::string label_of(const Stay& stay) {
  if (stay.is_node()) return stay.host;
  std::string label = stay.is_followed ? stay.card + " in " + site_of(stay) : site_of(stay);
  if (stay.seat.die > 0) label += fmt::format(", die {}", stay.seat.die);
  if (stay.partition > 0) label += fmt::format(", partition {}", stay.partition);
  return label;
}

// Those that showed it come first.
Stays in_chart_order(const Trouble& trouble) {
  Stays stays = trouble.charted;
  std::stable_partition(stays.begin(), stays.end(), [&](const Stay* stay) {
    return std::ranges::count(trouble.stays, stay) > 0;
  });
  return stays;
}

std::vector<Trace> traces_of(int figure, const Stays& stays) {
  std::vector<Trace> traces;
  for (const Stay* stay : stays) {
    Trace trace{label_of(*stay)};
    const std::span<const float> values = stay->values_of(figure);
    for (size_t i = 0; i < values.size(); ++i) {
      if (!std::isnan(values[i])) trace.points.emplace_back(stay->readings[i].time, values[i]);
    }
    if (!trace.points.empty()) traces.push_back(std::move(trace));
  }
  return traces;
}

// Of each day, or of each run where all are within two days.
Trace median_trace(const std::vector<Trace>& traces) {
  int64_t span = 0;
  for (const Trace& trace : traces) {
    span = std::max(span, trace.points.back().first - trace.points.front().first);
  }
  std::map<int64_t, std::pair<int64_t, std::vector<double>>> days;
  for (const Trace& trace : traces) {
    for (const auto& [time, value] : trace.points) {
      auto& day = days[span >= 2 * kDay ? time / kDay : time];
      day.first = std::max(day.first, time);
      day.second.push_back(value);
    }
  }
  Trace middle{"The median of those GPUs"};
  for (const auto& [number, day] : days) middle.points.emplace_back(day.first, median(day.second));
  return middle;
}

// 1, 2 or 5 times a power of ten, for about five lines.
double grid_step(double range) {
  const double power = std::pow(10, std::floor(std::log10(range / 5)));
  const double ratio = range / 5 / power;
  return power * (ratio > 5 ? 10 : ratio > 2 ? 5 : ratio > 1 ? 2 : 1);
}

struct Guides {
  std::optional<double> level;
  std::string level_label;
  std::optional<int64_t> moment;
  std::string moment_label;
};

Html line_chart(const FigureKey& key, std::vector<Trace> traces, const Guides& guides,
                size_t first_ink = 0) {
  constexpr double kLeft = 64;
  constexpr double kTop = 26;
  constexpr double kBottom = 190;
  if (traces.empty()) return {};
  traces.resize(std::min(traces.size(), kMostTraces));
  double low = guides.level.value_or(INFINITY);
  double high = guides.level.value_or(-INFINITY);
  for (const Trace& trace : traces) {
    for (const auto& [time, value] : trace.points) {
      low = std::min(low, value);
      high = std::max(high, value);
    }
  }
  // At least 6% of the figure, so that mere noise looks level.
  const bool is_count = counts_faults(key.unit);
  const double room =
      std::max({0.1 * (high - low), 0.03 * std::abs(high) - (high - low) / 2, 1e-9});
  low = is_count ? 0 : low - room;
  high = is_count ? std::max(5.0, high + room) : high + room;
  const auto y = [&](double value) {
    return kBottom - (kBottom - kTop) * (value - low) / (high - low);
  };
  const TimeAxis axis(traces, kLeft);
  const std::string title = name_of(key) + ", in " + key.unit;
  Html drawing = chart_text(kLeft, 14, "start", title, html::kInk);
  const double step = grid_step(high - low);
  for (int line = 0; line < 8; ++line) {
    const double value = (std::ceil(low / step) + line) * step;
    if (value > high) break;
    drawing += {chart_line(kLeft, y(value), kPlotRight, y(value), html::kRuleInk),
                chart_text(kLeft - 6, y(value) + 4, "end", figure_text(value))};
  }
  if (guides.level) {
    drawing += {chart_line(kLeft, y(*guides.level), kPlotRight, y(*guides.level), html::kInk, true),
                chart_text(kPlotRight, 14, "end",
                           "- - " + guides.level_label + ": " + amount_of(*guides.level, key))};
  }
  if (guides.moment) {
    const double x = axis.x(*guides.moment);
    const bool is_left = x < kChartWidth / 2;
    drawing += {chart_line(x, kTop, x, kBottom, html::kInk, true),
                chart_text(x + (is_left ? 6 : -6), kBottom - 5, is_left ? "start" : "end",
                           clipped(guides.moment_label, 70), html::kInk)};
  }
  double legend = kBottom + 20;
  for (size_t i = 0; i < traces.size(); ++i) {
    const char* ink = kTraceInks.at((first_ink + i) % kMostTraces);
    std::string line;
    std::string dots;
    for (const auto& [time, value] : traces[i].points) {
      const std::string point = fmt::format("{:.1f} {:.1f}", axis.x(time), y(value));
      line += (line.empty() ? 'M' : 'L') + point;
      dots += 'M' + point + "h0";
    }
    if (i % 2 == 0) legend += 18;
    const double x = i % 2 == 0 ? kLeft : 530;
    drawing +=
        {tag("path", {{"d", line}, {"stroke", ink}, {"fill", "none"}}, {}),
         chart_dots(dots, ink, 5), chart_dots(fmt::format("M{} {}h12", x, legend - 4), ink, 5),
         chart_text(x + 20, legend, "start", clipped(traces[i].label, 70), html::kInk)};
  }
  return chart_frame(legend + 8, title, {drawing, axis.draw(kBottom)});
}

// A lane for each card in each slot, with a cross for each run that had the fault.
Html fault_chart(const Trouble& trouble) {
  constexpr double kLeft = 360;
  constexpr double kLane = 22;
  std::vector<Trace> lanes;
  for (const Stay* stay : in_chart_order(trouble)) {
    Trace lane{label_of(*stay)};
    for (const Reading& reading : stay->readings) {
      lane.points.emplace_back(reading.time,
                               std::ranges::count(reading.faults, trouble.fault, &Fault::kind));
    }
    if (!lane.points.empty() && lanes.size() < 2 * kMostTraces) lanes.push_back(std::move(lane));
  }
  if (lanes.empty()) return {};
  const TimeAxis axis(lanes, kLeft);
  const std::string title =
      "Each cross is a run with " + trouble.fault + ", and each dot one without";
  Html drawing = chart_text(kLeft, 14, "start", title, html::kInk);
  double y = 14;
  for (const Trace& lane : lanes) {
    y += kLane;
    std::string dots;
    std::string crosses;
    for (const auto& [time, faults] : lane.points) {
      if (faults > 0) crosses += fmt::format("M{:.1f} {}l8 8m0-8l-8 8", axis.x(time) - 4, y - 4);
      if (faults == 0) dots += fmt::format("M{:.1f} {}h0", axis.x(time), y);
    }
    drawing += {chart_text(kLeft - 8, y + 4, "end", clipped(lane.label, 54), html::kInk),
                chart_line(kLeft, y, kPlotRight, y, html::kRuleInk),
                chart_dots(dots, html::look_of(Status::kPass).ink, 5),
                chart_dots(crosses, html::look_of(Status::kFail).ink, 2)};
  }
  return chart_frame(y + 40, title, {drawing, axis.draw(y + 14)});
}

}  // namespace

Html chart_of(const Record& record, const Trouble& trouble) {
  if (trouble.figure == 0) return fault_chart(trouble);
  const bool is_step = trouble.kind == TroubleKind::kStep;
  std::vector<Trace> traces =
      traces_of(trouble.figure, is_step ? trouble.charted : in_chart_order(trouble));
  if (is_step && traces.size() > 1) traces = {median_trace(traces)};
  return line_chart(*record.figures.at(trouble.figure), std::move(traces),
                    {trouble.usual, trouble.since ? "before" : "like GPUs",
                     is_step ? trouble.since : std::nullopt, trouble.change});
}

Html chart_of(const Record& record, int figure, const Stays& stays) {
  constexpr size_t kFirstCalmInk = 2;
  return line_chart(*record.figures.at(figure), traces_of(figure, stays), {}, kFirstCalmInk);
}

}  // namespace gpuqual::history
