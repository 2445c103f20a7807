#include "core/model/result.hpp"

#include <fmt/format.h>

#include "core/base/enum_names.hpp"
#include "core/base/text.hpp"

namespace gpuqual {

std::string place_of(const Case& which) {
  std::string place = which.gpu ? fmt::format("GPU {}", *which.gpu) : "node";
  if (which.xnack) place += fmt::format(", XNACK {}", to_string(*which.xnack));
  if (const std::string done = describe(which.condition); !done.empty()) place += ", " + done;
  return place;
}

std::string attributed(const Case& which, const std::string& message) {
  return fmt::format("{} ({}): {}", which.check, place_of(which), message);
}

std::string describe(const Measurement& measurement) {
  return measurement.name + " " + figure_text(measurement.value) +
         (measurement.unit.empty() ? "" : " ") + measurement.unit;
}

std::optional<Better> Measurement::better() const {
  if (ranking) return ranking->better;
  if (floor) return Better::kHigher;
  return ceiling ? std::optional(Better::kLower) : std::nullopt;
}

void Result::worsen(Status to, const std::string& why) {
  constexpr size_t kLongestMessage = 4000;
  if (to > status) {
    message = trimmed(why + '\n' + message);
    status = to;
  } else if (message.size() < kLongestMessage) {
    message = trimmed(message + '\n' + why);
  }
}

void Result::leave_out(const std::string& part, const std::string& gap) {
  notes[part] = gap;
  gaps.insert(gap);
}

GPUQUAL_ENUM_NAMES(Status, "status", "pass", "skip", "warn", "blocked", "fail", "hang", "crash")
GPUQUAL_ENUM_NAMES(Level, "level", "health", "quick", "standard", "soak")
GPUQUAL_ENUM_NAMES(Xnack, "XNACK mode", "off", "on")
GPUQUAL_JSON_FIELDS(Case, check, gpu, xnack, condition)
GPUQUAL_ENUM_NAMES(Better, "direction", "higher", "lower")
GPUQUAL_ENUM_NAMES(Steadiness, "steadiness", "steady", "by-place", "shown-only", "by-device")

void to_json(Json& json, const Ranking& object) {
  json = {{"better", object.better},
          {"steadiness", object.steadiness},
          {"among_siblings", object.steadiness == Steadiness::kSteady},
          {"least_xnack_share", object.least_xnack_share}};
}

void from_json(const Json& json, Ranking& object) {
  read_field(json, "better", object.better);
  read_field(json, "steadiness", object.steadiness);
  read_field(json, "least_xnack_share", object.least_xnack_share);
}

GPUQUAL_JSON_FIELDS(Link, from, to, both_ways)
GPUQUAL_JSON_FIELDS(Measurement, name, value, unit, floor, floor_source, ranking, spread_percent,
                    clock_mhz, ceiling, ceiling_source, status, link)
GPUQUAL_JSON_FIELDS(ThreadState, id, name, state, wait_channel)
GPUQUAL_JSON_FIELDS(Evidence, threads, runtime_messages, kernel_log, ras_changes, telemetry)
GPUQUAL_JSON_FIELDS(Result, check, gpu, xnack, condition, status, message, seconds, seed, step,
                    measurements, notes, telemetry, repeat, evidence, gaps, lists)

}  // namespace gpuqual
