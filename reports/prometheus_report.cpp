// gpuqual.prom, for the node exporter's textfile collector. That drops a whole file for one
// timestamp, and fails a scrape for one series given twice.
#include <fmt/format.h>

#include <cmath>

#include "core/base/clock.hpp"
#include "core/base/text.hpp"
#include "core/judge/outcomes.hpp"
#include "core/model/telemetry.hpp"
#include "reports/formats.hpp"
#include "reports/timeline.hpp"

namespace gpuqual {
namespace {

using MetricLabels = std::vector<std::pair<const char*, std::string>>;

struct BaseUnit {
  const char* suffix;
  double factor;
};

std::optional<BaseUnit> base_unit(std::string_view unit) {
  static const std::map<std::string_view, BaseUnit> kUnits = {
      {"GB/s", {"_bytes_per_second", 1e9}},
      {"TFLOP/s", {"_operations_per_second", 1e12}},
      {"TOP/s", {"_operations_per_second", 1e12}},
      {"G/s", {"_operations_per_second", 1e9}},
      {"/s", {"_operations_per_second", 1}},
      {"GiB", {"_bytes", 1 << 30}},
      {"MiB", {"_bytes", 1 << 20}},
      {"s", {"_seconds", 1}},
      {"ms", {"_seconds", 1e-3}},
      {"us", {"_seconds", 1e-6}},
      {"ns", {"_seconds", 1e-9}},
      {"MHz", {"_hertz", 1e6}},
      {"W", {"_watts", 1}},
      {"C", {"_celsius", 1}},
      {"%", {"_ratio", 1e-2}},
      {"x", {"_ratio", 1}}};
  const auto found = kUnits.find(unit);
  return found == kUnits.end() ? std::nullopt : std::optional(found->second);
}

std::string label_value(std::string_view text) {
  std::string escaped;
  for (const char letter : printable(text)) {
    if (letter == '\\' || letter == '"' || letter == '\n') escaped += '\\';
    escaped += letter == '\n' ? 'n' : letter;
  }
  return escaped;
}

class Gauges {
 public:
  // With these on every series, the files of several levels can lie side by side, and a
  // rehearsal's figures never join a real node's.
  explicit Gauges(const Run& run)
      : common_(fmt::format(R"(level="{}",rehearsal="{}")", to_string(run.start.level),
                            run.is_virtual())) {}

  void set(const std::string& name, const char* help, const MetricLabels& labels, double value) {
    if (!std::isfinite(value)) return;
    std::string series;
    for (const auto& [label, text] : labels) {
      series += fmt::format("{}=\"{}\",", label, label_value(text));
    }
    Family& family = families_["gpuqual_" + name];
    family.help = help;
    family.series.try_emplace(series + common_, value);
  }

  // A unit that has no base unit becomes a label.
  void set_in_base_unit(const std::string& name, const char* help, MetricLabels labels,
                        double value, std::string_view unit) {
    const std::optional<BaseUnit> base = base_unit(unit);
    if (base) return set(name + base->suffix, help, labels, value * base->factor);
    labels.emplace_back("unit", unit);
    set(name, help, labels, value);
  }

  void write(std::ostream& out) const {
    for (const auto& [name, family] : families_) {
      out << fmt::format("# HELP {0} {1}\n# TYPE {0} gauge\n", name, family.help);
      for (const auto& [labels, value] : family.series) {
        out << fmt::format("{}{{{}}} {:.14g}\n", name, labels, value);
      }
    }
  }

 private:
  struct Family {
    const char* help = "";
    std::map<std::string, double> series;
  };

  std::string common_;
  std::map<std::string, Family> families_;
};

MetricLabels case_labels(const Case& which) {
  MetricLabels labels = {{"check", which.check},
                         {"gpu", which.gpu ? std::to_string(*which.gpu) : ""},
                         {"xnack", which.xnack ? to_string(*which.xnack) : ""}};
  if (which.condition) labels.emplace_back("condition", label_of(which.condition));
  return labels;
}

void set_run_gauges(const Run& run, Gauges& gauges) {
  gauges.set("run_info",
             "The release of gpuqual, and the virtual node and the filter if there was one.",
             {{"version", run.start.version},
              {"virtual_node", run.start.virtual_node.value_or("")},
              {"filter", run.start.filter}},
             1);
  for (const Verdict verdict : {Verdict::kPass, Verdict::kFail, Verdict::kInconclusive}) {
    gauges.set("verdict", "1 for the verdict of the run, 0 for the others.",
               {{"verdict", to_string(verdict)}}, run.verdict() == verdict ? 1 : 0);
  }
  if (const auto started = parse_utc(run.start.started)) {
    gauges.set("run_start_time_seconds", "When the run began, in Unix time.", {}, *started);
  }
  gauges.set("run_duration_seconds", "How long the run took.", {}, run.seconds);
  gauges.set("gpus", "How many usable GPUs the node has.", {}, run.node.gpus.size());
  for (const Gpu& gpu : run.node.gpus) {
    gauges.set(
        "gpu_info", "A usable GPU.",
        {{"gpu", std::to_string(gpu.index)}, {"pci", gpu.pci}, {"sku", gpu.sku}, {"gfx", gpu.gfx}},
        1);
    if (!gpu.serial) continue;
    gauges.set("card_info", "The card that a GPU is, or is a part of.",
               {{"gpu", std::to_string(gpu.index)},
                {"serial", *gpu.serial},
                {"part_number", gpu.part_number.value_or("")},
                {"slot", gpu.slot.value_or("")}},
               1);
  }
  for (const Finding& finding : run.findings) {
    gauges.set("finding", "Something that the run found.",
               {{"kind", finding.kind},
                {"severity", to_string(finding.severity)},
                {"pci", finding.pci.value_or("")}},
               1);
  }
}

void set_check_gauges(const Run& run, Gauges& gauges) {
  for (int i = 0; i <= static_cast<int>(Status::kCrash); ++i) {
    const auto status = static_cast<Status>(i);
    gauges.set("results", "How many results have this status, over all rounds.",
               {{"status", to_string(status)}}, run.count(status));
  }
  for (const auto& [key, entry] : cases_of(run)) {
    MetricLabels labels = case_labels(*entry.worst);
    labels.emplace_back("status", to_string(entry.worst->status));
    gauges.set("check_status", "The status of a check in its worst round.", labels, 1);
  }
  for (const Measured& measured : worst_figures(run)) {
    const Measurement& figure = *measured.figure;
    MetricLabels labels = case_labels(*measured.result);
    labels.emplace_back("name", figure.name);
    const auto set = [&](const char* name, const char* help, std::optional<double> value) {
      if (value) gauges.set_in_base_unit(name, help, labels, *value, figure.unit);
    };
    set("measurement", "A figure that a check measured, in its worst round.", figure.value);
    set("measurement_floor", "Below this, the figure fails.", figure.floor);
    set("measurement_ceiling", "Above this, the figure fails.", figure.ceiling);
  }
}

void set_sensor_gauges(const Timeline& timeline, Gauges& gauges) {
  for (const auto& [gpu, trace] : timeline.gpus) {
    for (const auto& [name, sensor] : trace.sensors) {
      const SensorName parts = parse_sensor_name(name);
      const MetricLabels labels = {{"gpu", std::to_string(gpu)},
                                   {"sensor", std::string(parts.quantity)}};
      const Extremes& extremes = sensor.overall;
      gauges.set_in_base_unit("sensor_min", "The lowest reading of the run.", labels,
                              extremes.low.value, parts.unit);
      gauges.set_in_base_unit("sensor_max", "The highest reading of the run.", labels,
                              extremes.high.value, parts.unit);
    }
  }
}

}  // namespace

void write_prometheus(const ReportSource& source, std::ostream& out) {
  const Run& run = source.run;
  if (run.is_virtual()) {
    out << "# " << label_value(rehearsal_notice(*run.start.virtual_node)) << '\n';
  }
  Gauges gauges(run);
  set_run_gauges(run, gauges);
  set_check_gauges(run, gauges);
  set_sensor_gauges(source.timeline(), gauges);
  gauges.write(out);
}

}  // namespace gpuqual
