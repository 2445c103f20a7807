// report.json, and the JSON Schema that describes it.
#include <utility>

#include "core/base/json.hpp"
#include "core/base/text.hpp"
#include "core/judge/acceptance/sign_off.hpp"
#include "core/judge/coverage.hpp"
#include "reports/formats.hpp"

namespace gpuqual {

GPUQUAL_JSON_FIELDS(CoverageGap, status, checks, where, reason)

void write_json_schema(const Run& /*run*/, std::ostream& out) {
  out <<
#include "report.schema.json.inc"
      ;
}

void write_json(const Run& run, std::ostream& out) {
  Json report;
  report["schema"] = kSchema;
  report["verdict"] = run.verdict();
  report["reason"] = run.verdict_reason();
  report["virtual"] = run.is_virtual();
  report["notice"] = run.is_virtual() ? Json(rehearsal_notice(*run.start.virtual_node)) : Json();
  report["virtual_node"] = run.start.virtual_node;
  report["host"] = run.start.host;
  report["host_facts"] = run.node.host;
  report["seed"] = run.start.seed;
  report["level"] = run.start.level;
  report["strict"] = run.start.strict;
  report["command"] = run.start.command;
  report["watched"] = run.start.watched;
  report["version"] = run.start.version;
  report["started"] = run.start.started;
  report["seconds"] = run.seconds;
  report["planned_seconds"] = run.start.planned_seconds;
  report["rounds"] = run.rounds_done();
  report["resumes"] = Json::array();
  for (const Run::Resume& resume : run.resumes) {
    report["resumes"].push_back({{"resumed", resume.resumed},
                                 {"seconds", resume.time},
                                 {"after_reboot", resume.after_reboot}});
  }
  report["cut_short"] = run.cut_short;
  report["idle_seconds"] = run.start.idle_seconds;
  report["burn_seconds"] = run.start.burn_seconds;
  report["config"] = run.start.config ? Json(run.start.config->path) : Json();
  report["baseline"] = run.start.baseline ? Json(run.start.baseline->path) : Json();
  report["versions"] = run.versions;
  report["amdgpu_parameters"] = run.node.amdgpu_parameters;
  report["kernel_command_line"] = run.node.kernel_command_line;
  report["gpus"] = run.node.gpus;
  report["findings"] = run.findings;
  report["not_covered"] = coverage_gaps(run);
  report["sign_off"] = run.acceptance ? Json(sign_off(run)) : Json();
  // The results go out one by one: as a single tree, a soak's would take gigabytes.
  const std::string head = dump(report, 2);
  out << head.substr(0, head.rfind('\n')) << ",\n  \"results\": [";
  const char* separator = "";
  run.for_each_part([&](const Run& part) {
    for (const Result& result : part.results) {
      out << std::exchange(separator, ",");
      for (const std::string& line : split(dump(result, 2), "\n")) out << "\n    " << line;
    }
  });
  out << (run.results.empty() ? "]" : "\n  ]") << "\n}\n";
}

}  // namespace gpuqual
