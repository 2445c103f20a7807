#include "core/model/event.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "core/base/enum_names.hpp"
#include "core/base/json.hpp"
#include "core/model/check_setup.hpp"

namespace gpuqual {

GPUQUAL_JSON_FIELDS(TestSources, suites, ctest_folders, command, all_gpus)
GPUQUAL_JSON_FIELDS(RecordedTests, sources, working_folder, timeout_seconds, journal_inode)
GPUQUAL_JSON_FIELDS(RunStarted, schema, version, host, started, command, level, filter, seed,
                    strict, idle_seconds, virtual_node, virtual_arguments, burn_seconds, config,
                    baseline, boot_id, planned_seconds, arguments, directory, watched, tests)
GPUQUAL_JSON_FIELDS(Resumed, resumed, boot_id, after_reboot)
GPUQUAL_JSON_FIELDS(Bookmark, kernel_log, counts)
GPUQUAL_JSON_FIELDS(HostFacts, model, serial, bios, cpu, cpu_threads, memory_bytes, os, nics)
GPUQUAL_JSON_FIELDS(PinReading, name, wanted, gpu, found, is_met)
GPUQUAL_JSON_FIELDS(Requirement, name, check, measurement, or_measurement, xnack, floor, ceiling,
                    unit, checks)
GPUQUAL_JSON_FIELDS(OutsideRequirement, name, use)
GPUQUAL_JSON_FIELDS(Acceptance, title, source, pins, requirements, not_covered)
GPUQUAL_JSON_FIELDS(NodeSeen, gpus, amdgpu_parameters, kernel_command_line, host, unsupported)
GPUQUAL_JSON_FIELDS(VersionsSeen, versions)
GPUQUAL_JSON_FIELDS(Planned, seed, cases)
GPUQUAL_JSON_FIELDS(CheckStarted, check, gpu, xnack, condition)
GPUQUAL_JSON_FIELDS(StepStarted, check, gpu, xnack, condition, step, planned_seconds, on_gpu)
GPUQUAL_JSON_FIELDS(Overturned, check, gpu, xnack, condition, status, message, repeat, measurement)
GPUQUAL_JSON_FIELDS(RunFinished, cut_short)

namespace {

// In the order of EventBody.
constexpr std::array kEventTypes = {"run_started",   "node",       "versions",     "plan",
                                    "check_started", "step",       "result",       "sample",
                                    "finding",       "overturned", "run_finished", "resumed",
                                    "bookmark",      "acceptance"};
static_assert(kEventTypes.size() == std::variant_size_v<EventBody>);

}  // namespace

void to_json(Json& json, const Event& object) {
  json["type"] = kEventTypes.at(object.body.index());
  std::visit([&](const auto& body) { to_json(json, body); }, object.body);
  json["time"] = object.time;
}

void from_json(const Json& json, Event& object) {
  const auto type = parse_name<size_t>(kEventTypes, json.at("type").get<std::string>(), "event");
  object.body = variant_at<EventBody>(type);
  // Other fields may fall back on a default; this one's default is a pass.
  if (std::holds_alternative<Result>(object.body) && !json.contains("status")) {
    throw std::invalid_argument("a result has no status");
  }
  std::visit([&](auto& body) { from_json(json, body); }, object.body);
  read_field(json, "time", object.time);
}

const Gpu* NodeSeen::find(int index) const {
  const auto found = std::ranges::find(gpus, index, &Gpu::index);
  return found == gpus.end() ? nullptr : &*found;
}

const Gpu* NodeSeen::at(const std::optional<std::string>& pci) const {
  const auto found = pci ? std::ranges::find(gpus, *pci, &Gpu::pci) : gpus.end();
  return found == gpus.end() ? nullptr : &*found;
}

std::string rehearsal_notice(const std::string& virtual_node) {
  return fmt::format("REHEARSAL on a virtual {}: it says nothing about this machine's hardware",
                     virtual_node);
}

GPUQUAL_JSON_FIELDS(Recollection, incidents, accepted_counts, gpus_are_accepted, gaps, damage)
GPUQUAL_JSON_FIELDS(CheckSetup, options, node, config, baseline, run_is_passive, recollection,
                    is_sacrificial)

}  // namespace gpuqual
