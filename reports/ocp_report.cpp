// ocp.jsonl: the output of the Open Compute Project's Test and Validation specification, 2.0.
// A result is a step, a limit a validator, a finding a diagnosis and a sensor a series.
#include <fmt/format.h>

#include <cmath>

#include "core/base/clock.hpp"
#include "core/base/json.hpp"
#include "core/judge/identity_text.hpp"
#include "core/model/telemetry.hpp"
#include "reports/formats.hpp"
#include "reports/timeline.hpp"

namespace gpuqual {
namespace {

std::string ocp_hardware_id(int gpu) { return fmt::format("gpu{}", gpu); }

Json ocp_device_under_test(const Run& run) {
  Json hardware = Json::array();
  Json software = Json::array();
  Json metadata = Json::object();
  const auto add_software = [&](const std::string& name, const std::string& version,
                                const char* type) {
    software.push_back({{"softwareInfoId", std::to_string(software.size())},
                        {"name", name},
                        {"version", version},
                        {"softwareType", type}});
  };
  for (const auto& [name, version] : run.versions) add_software(name, version, "SYSTEM");
  for (const Gpu& gpu : run.node.gpus) {
    const std::string id = ocp_hardware_id(gpu.index);
    hardware.push_back({{"hardwareInfoId", id},
                        {"name", fmt::format("GPU {}", gpu.index)},
                        {"partType", "GPU"},
                        {"location", gpu.pci}});
    if (gpu.serial) hardware.back()["serialNumber"] = *gpu.serial;
    if (gpu.part_number) hardware.back()["partNumber"] = *gpu.part_number;
    if (gpu.slot) metadata[id]["slot"] = *gpu.slot;
    // These are not the numbers on the card's label, and a hardwareInfo allows no other keys.
    metadata[id]["sku"] = gpu.sku;
    if (!gpu.unique_id.empty()) metadata[id]["uniqueId"] = gpu.unique_id;
    for (const auto& [name, version] : gpu.firmware) {
      add_software(fmt::format("GPU {} {}", gpu.index, name), version, "FIRMWARE");
    }
  }
  Json platform = Json::array();
  for (const auto& [name, value] : describe_host(run.node.host))
    platform.push_back({{"info", fmt::format("{}: {}", name, value)}});
  return {{"dutInfoId", run.start.host}, {"name", run.start.host},    {"platformInfos", platform},
          {"hardwareInfos", hardware},   {"softwareInfos", software}, {"metadata", metadata}};
}

Json ocp_validators(const Measurement& figure) {
  Json validators = Json::array();
  const auto add = [&](const char* type, std::optional<double> limit, const std::string& name) {
    if (limit && std::isfinite(*limit)) {
      validators.push_back({{"name", name}, {"type", type}, {"value", *limit}});
    }
  };
  add("GREATER_THAN_OR_EQUAL", figure.floor, figure.floor_source.value_or("floor"));
  add("LESS_THAN_OR_EQUAL", figure.ceiling, figure.ceiling_source.value_or("ceiling"));
  return validators;
}

class OcpWriter {
 public:
  OcpWriter(const Run& run, std::ostream& out) : run_(run), out_(out) {}

  void start_run() {
    emit("schemaVersion", {{"major", 2}, {"minor", 0}});
    const RunStarted& start = run_.start;
    // The seed is text, since many readers of JSON keep only 53 bits of a number.
    const Json parameters = {{"level", start.level},
                             {"seed", std::to_string(start.seed)},
                             {"strict", start.strict},
                             {"virtual", run_.is_virtual()}};
    of_run("testRunStart", {{"name", run_.is_virtual() ? "gpuqual REHEARSAL" : "gpuqual"},
                            {"version", start.version},
                            {"commandLine", start.command},
                            {"parameters", parameters},
                            {"dutInfo", ocp_device_under_test(run_)}});
    if (run_.is_virtual()) {
      of_run("log", {{"severity", "WARNING"}, {"message", rehearsal_notice(*start.virtual_node)}});
    }
  }

  void write_result(const Result& result, const TimeSpan& span) {
    start_step(fmt::format("{} ({})", result.check, place_of(result)), span.begin);
    now_ = span.end;
    for (const Measurement& figure : result.measurements) {
      if (!std::isfinite(figure.value)) continue;
      of_step("measurement", on_gpu(result.gpu, {{"name", figure.name},
                                                 {"value", figure.value},
                                                 {"unit", figure.unit},
                                                 {"validators", ocp_validators(figure)}}));
    }
    for (const auto& [name, note] : result.notes) log("INFO", fmt::format("{}: {}", name, note));
    if (result.evidence) log("DEBUG", describe(*result.evidence));
    if (result.repeat) log("INFO", "Repeat: " + *result.repeat);
    conclude(result);
  }

  void write_sensors(int gpu, const GpuTrace& trace) {
    start_step(fmt::format("Telemetry (GPU {})", gpu), 0);
    now_ = run_.seconds;
    for (const auto& [name, sensor] : trace.sensors) write_series(gpu, name, sensor);
    end_step("COMPLETE");
  }

  // Only a step can hold a diagnosis, and a finding can fail a node with no check failing.
  void write_findings() {
    start_step("Findings", run_.seconds);
    for (const Finding& finding : run_.findings) {
      const Gpu* known = run_.node.at(finding.pci);
      const auto gpu = known != nullptr ? std::optional(known->index) : std::nullopt;
      const std::string message = fmt::format("{}: {}\nNext: {}", finding.pci.value_or("node"),
                                              finding.message, finding.advice);
      if (finding.severity == Severity::kFail) {
        diagnose(gpu, finding.kind, "FAIL", message);
      } else {
        log(finding.severity == Severity::kWarn ? "WARNING" : "INFO",
            fmt::format("{} at {}", finding.kind, message));
      }
    }
    end_step("COMPLETE");
  }

  void end_run() {
    const Verdict verdict = run_.verdict();
    if (verdict != Verdict::kInconclusive) {
      return of_run("testRunEnd", {{"status", "COMPLETE"},
                                   {"result", verdict == Verdict::kPass ? "PASS" : "FAIL"}});
    }
    const bool hindered = run_.cut_short || run_.count(Status::kBlocked) > 0;
    if (hindered) {
      of_run("error", {{"symptom", "inconclusive"}, {"message", run_.verdict_reason()}});
    } else {
      of_run("log", {{"severity", "WARNING"}, {"message", run_.verdict_reason()}});
    }
    of_run("testRunEnd", {{"status", hindered ? "ERROR" : "SKIP"}, {"result", "NOT_APPLICABLE"}});
  }

 private:
  void conclude(const Result& result) {
    if (result.status == Status::kSkip) {
      log("INFO", result.message);
      return end_step("SKIP");
    }
    if (result.status == Status::kBlocked) {
      of_step("error", {{"symptom", "blocked"}, {"message", result.message}});
      return end_step("ERROR");
    }
    if (result.status == Status::kWarn) log("WARNING", result.message);
    diagnose(result.gpu, fmt::format("{}-{}", result.check, to_string(result.status)),
             is_failure(result.status) ? "FAIL" : "PASS", result.message);
    end_step("COMPLETE");
  }

  void write_series(int gpu, const std::string& name, const SensorTrace& sensor) {
    const std::string id = std::to_string(series_++);
    of_step("measurementSeriesStart",
            on_gpu(gpu, {{"measurementSeriesId", id},
                         {"name", name},
                         {"unit", parse_sensor_name(name).unit},
                         {"metadata", {{"samplesBeforeThinning", sensor.samples}}}}));
    size_t count = 0;
    const auto element = [&](const SensorReading& reading) {
      of_step("measurementSeriesElement", {{"measurementSeriesId", id},
                                           {"index", count++},
                                           {"value", reading.value},
                                           {"timestamp", timestamp(reading.time)}});
    };
    for (const auto& [slice, extremes] : sensor.slices) {
      const bool rises = extremes.low.time <= extremes.high.time;
      element(rises ? extremes.low : extremes.high);
      if (extremes.low.value != extremes.high.value) element(rises ? extremes.high : extremes.low);
    }
    of_step("measurementSeriesEnd", {{"measurementSeriesId", id}, {"totalCount", count}});
  }

  std::string timestamp(double time) const { return utc_text(run_.unix_time(time).value_or(time)); }

  Json on_gpu(std::optional<int> gpu, Json artifact) const {
    if (gpu && run_.node.find(*gpu) != nullptr) artifact["hardwareInfoId"] = ocp_hardware_id(*gpu);
    return artifact;
  }

  void diagnose(std::optional<int> gpu, const std::string& verdict, const char* type,
                const std::string& message) {
    of_step("diagnosis", on_gpu(gpu, {{"verdict", verdict}, {"type", type}, {"message", message}}));
  }

  void log(const char* severity, const std::string& message) {
    of_step("log", {{"severity", severity}, {"message", message}});
  }

  void start_step(const std::string& name, double time) {
    now_ = time;
    of_step("testStepStart", {{"name", name}});
  }

  void end_step(const char* status) {
    of_step("testStepEnd", {{"status", status}});
    ++step_;
  }

  void of_step(const char* kind, Json body) {
    emit("testStepArtifact", {{"testStepId", std::to_string(step_)}, {kind, std::move(body)}});
  }

  void of_run(const char* kind, Json body) { emit("testRunArtifact", {{kind, std::move(body)}}); }

  void emit(const char* kind, Json body) {
    out_ << dump({{"sequenceNumber", sequence_++},
                  {"timestamp", timestamp(now_)},
                  {kind, std::move(body)}})
         << '\n';
  }

  const Run& run_;
  std::ostream& out_;
  double now_ = 0;
  size_t sequence_ = 0;
  size_t step_ = 0;
  size_t series_ = 0;
};

}  // namespace

void write_ocp(const ReportSource& source, std::ostream& out) {
  const Run& run = source.run;
  const Timeline& timeline = source.timeline();
  OcpWriter writer(run, out);
  writer.start_run();
  run.for_each_part([&](const Run& part) {
    for (const Result& result : part.results)
      writer.write_result(result, within(run, part.rounds_of(result).spans.front()));
  });
  for (const auto& [gpu, trace] : timeline.gpus) writer.write_sensors(gpu, trace);
  writer.write_findings();
  writer.end_run();
}

}  // namespace gpuqual
