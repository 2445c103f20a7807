#include "core/model/result.hpp"

#include <fmt/core.h>

#include <cmath>

#include "core/base/enum_names.hpp"

namespace gpuqual {

std::string place_of(const Case& which) {
  std::string place = which.gpu ? fmt::format("GPU {}", *which.gpu) : "node";
  if (which.xnack) place += fmt::format(", XNACK {}", to_string(*which.xnack));
  return place;
}

std::string attributed(const Case& which, const std::string& message) {
  return fmt::format("{} ({}): {}", which.check, place_of(which), message);
}

std::string describe(const Measurement& measurement) {
  const double value = measurement.value;
  const std::string number =
      std::abs(value) >= 1000 ? fmt::format("{:.0f}", value) : fmt::format("{:.4g}", value);
  return measurement.name + " " + number + (measurement.unit.empty() ? "" : " ") + measurement.unit;
}

GPUQUAL_ENUM_NAMES(Status, "status", "pass", "skip", "warn", "blocked", "fail", "hang", "crash")
GPUQUAL_ENUM_NAMES(Level, "level", "health", "quick", "standard", "soak")
GPUQUAL_ENUM_NAMES(Xnack, "XNACK mode", "off", "on")
GPUQUAL_JSON_FIELDS(Case, check, gpu, xnack)
GPUQUAL_ENUM_NAMES(Better, "direction", "higher", "lower")
GPUQUAL_JSON_FIELDS(Ranking, better, among_siblings, least_xnack_share)
GPUQUAL_JSON_FIELDS(Measurement, name, value, unit, floor, floor_source, ranking, spread_percent,
                    clock_mhz, ceiling, ceiling_source)
GPUQUAL_JSON_FIELDS(ThreadState, id, name, state, wait_channel)
GPUQUAL_JSON_FIELDS(Evidence, threads, runtime_messages, kernel_log, ras_changes, telemetry)
GPUQUAL_JSON_FIELDS(Result, check, gpu, xnack, status, message, seconds, seed, step, measurements,
                    notes, telemetry, repeat, evidence)

}  // namespace gpuqual
