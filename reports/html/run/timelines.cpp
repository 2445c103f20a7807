// The timeline: all checks at a glance, then each GPU's clocks, power, temperature and sleep.
#include <fmt/format.h>

#include <algorithm>

#include "reports/html/run/chart.hpp"

namespace gpuqual::html {
namespace {

constexpr size_t kChartsUnfolded = 8;
constexpr size_t kMostNamedChecks = 2500;

using CheckLanes = std::map<std::optional<int>, std::vector<CheckSpan>>;

Status worst_in_lane(const std::vector<CheckSpan>& lane) {
  Status worst = Status::kPass;
  for (const CheckSpan& check : lane) worst = std::max(worst, check.shown);
  return worst;
}

Html checks_overview(const Run& run, const Timeline& timeline, const CheckLanes& lanes) {
  Html charts;
  for (auto lane = lanes.begin(); lane != lanes.end();) {
    // In pieces that fit on a sheet of paper.
    Chart chart(run, timeline);
    for (size_t count = 0; count <= 2 * kGpusAcross && lane != lanes.end(); ++count, ++lane) {
      chart.add_checks(lane->first ? fmt::format("GPU {}", *lane->first) : "node", lane->second,
                       run.result_count() <= kMostNamedChecks);
    }
    charts += chart.finish("The checks of each GPU over time");
  }
  return charts;
}

Html gpu_chart(const Run& run, const Timeline& timeline, int gpu, CheckLanes& lanes) {
  std::vector<CheckSpan> checks = lanes[gpu];
  for (CheckSpan check : lanes[std::nullopt]) {
    if (check.shown == Status::kSkip || check.shown == Status::kBlocked) continue;
    // A check of the whole node loads this GPU too, but its failure may well be another's.
    if (check.shown < Status::kHang) check.shown = Status::kPass;
    checks.push_back(check);
  }
  const GpuTrace& trace = timeline.gpus.at(gpu);
  Chart chart(run, timeline);
  const Gpu* known = run.node.find(gpu);
  chart.add_title(fmt::format("GPU {}", gpu), known != nullptr ? clipped(known->pci, 20) : "",
                  worst_in_lane(lanes[gpu]));
  chart.add_checks("checks", checks, run.result_count() <= kMostNamedChecks);
  chart.add_sensors(trace, "MHz",
                    {{sensor::kMemoryClock, "memory", "#6b7f99", true},
                     {sensor::kEngineClock, "engine", "#1d5fb4"}});
  if (run.start.watched) {
    chart.add_sensors(
        trace, "%",
        {{sensor::kMemoryBusy, "memory", "#6b7f99", true}, {sensor::kBusy, "busy", "#6a3fb5"}});
  }
  chart.add_sensors(trace, "W", {{sensor::kPower, "power", "#0b7a75"}});
  chart.add_sensors(trace, "°C",
                    {{sensor::kMemoryTemperature, "memory", "#8f7a5e", true},
                     {sensor::kTemperature, "chip", "#c2500f"}});
  chart.add_sleep(trace);
  chart.add_flag(trace, sensor::kThermalThrottle, "by heat");
  chart.add_flag(trace, sensor::kPowerThrottle, "by the power cap");
  chart.mark_hangs(checks);
  return chart.finish(fmt::format("The sensors of GPU {} over time", gpu));
}

}  // namespace

Html timeline_part(const Run& run, const Timeline& timeline, size_t room_kilobytes) {
  if (run.results.empty() && timeline.gpus.empty()) return {};
  CheckLanes lanes;
  for (const Result& result : run.results) {
    for (const TimeSpan& span : run.rounds_of(result).spans)
      lanes[result.gpu].push_back({&result, within(run, span), result.status});
  }
  Html part = checks_overview(run, timeline, lanes);
  if (timeline.gpus.empty()) return {part, explanation("No sensor was read.")};

  std::vector<std::pair<Status, int>> order;
  order.reserve(timeline.gpus.size());
  for (const auto& [gpu, trace] : timeline.gpus) {
    const Status worst = worst_in_lane(lanes[gpu]);
    order.emplace_back(worst == Status::kSkip ? Status::kPass : worst, gpu);
  }
  std::ranges::sort(order, [](const auto& a, const auto& b) {
    return std::pair(b.first, a.second) < std::pair(a.first, b.second);
  });
  part += explanation(fmt::format(
      "The worst GPU comes first, and all share their scales. A curve spans the lowest and the "
      "highest reading of every {:.3g} "
      "s, "
      "and breaks where nothing was read. A dashed line is a hang or crash. Sleep rises from awake "
      "through low clock and deep sleep to runtime suspend.",
      timeline.slice_seconds));
  const auto chart = [&](size_t i) { return gpu_chart(run, timeline, order[i].second, lanes); };
  for (size_t i = 0; i < std::min(order.size(), kChartsUnfolded); ++i) part += chart(i);
  if (order.size() <= kChartsUnfolded) return part;
  SizeCappedRows others(room_kilobytes - std::min(room_kilobytes, part.markup().size() / 1000));
  for (size_t i = kChartsUnfolded; i < order.size(); ++i) others.add([&] { return chart(i); });
  return {part, folded(fmt::format("The other GPUs ({})", order.size() - kChartsUnfolded),
                       {others.items(), others.rest("chart", "telemetry.csv")})};
}

}  // namespace gpuqual::html
