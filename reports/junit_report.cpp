// junit.xml. It is green only when the verdict is `pass`: what could not run is an error, and the
// verdict is a test case of its own, since a finding can fail a node with no check failing.
#include <fmt/format.h>

#include <map>

#include "core/base/text.hpp"
#include "reports/formats.hpp"

namespace gpuqual {
namespace {

std::string_view outcome_element(Status status) {
  if (status == Status::kSkip) return "skipped";
  if (status == Status::kFail) return "failure";
  return status >= Status::kBlocked ? "error" : "";
}

std::string junit_details(const Result& result) {
  std::string text;
  if (!result.message.empty())
    text += fmt::format("{}: {}\n", to_string(result.status), result.message);
  if (result.condition && result.condition->on_any_gpu && result.gpu)
    text += fmt::format("on GPU {}\n", *result.gpu);
  for (const Measurement& measurement : result.measurements) text += describe(measurement) + '\n';
  for (const auto& [name, note] : result.notes) text += fmt::format("{}: {}\n", name, note);
  if (result.repeat) text += fmt::format("Repeat: {}\n", *result.repeat);
  if (result.evidence) text += describe(*result.evidence);
  return text;
}

void write_case(const std::string& class_name, const Result& result, const std::string& details,
                std::ostream& out) {
  const std::string_view outcome = outcome_element(result.status);
  out << fmt::format("    <testcase classname=\"{}\" name=\"{}\" time=\"{:.3f}\">\n",
                     xml_escaped(class_name), xml_escaped(result.check), result.seconds);
  if (!outcome.empty()) {
    out << fmt::format("      <{0} message=\"{1}\">{2}</{0}>\n", outcome,
                       xml_escaped(result.message), xml_escaped(details));
  } else if (!details.empty()) {
    out << fmt::format("      <system-out>{}</system-out>\n", xml_escaped(details));
  }
  out << "    </testcase>\n";
}

Result verdict_case(const Run& run) {
  Result verdict{{"Verdict"}};
  verdict.message = run.verdict_reason();
  if (run.verdict() == Verdict::kFail) verdict.status = Status::kFail;
  if (run.verdict() == Verdict::kInconclusive) verdict.status = Status::kBlocked;
  return verdict;
}

std::string verdict_details(const Run& run) {
  std::string details = run.is_virtual() ? rehearsal_notice(*run.start.virtual_node) + '\n' : "";
  for (const Finding& finding : run.findings) {
    details += fmt::format("{} {} at {}: {}\n  {}\n", to_string(finding.severity), finding.kind,
                           finding.pci.value_or("node"), finding.message, finding.advice);
    if (finding.serial) details += fmt::format("  Card: serial {}\n", *finding.serial);
  }
  return details;
}

void open_suite(const std::string& name, const std::vector<const Result*>& cases, const Run& run,
                std::ostream& out) {
  std::map<std::string_view, int> outcomes;
  double seconds = 0;
  for (const Result* result : cases) {
    ++outcomes[outcome_element(result->status)];
    seconds += result->seconds;
  }
  out << fmt::format(
      "  <testsuite name=\"{}\" tests=\"{}\" failures=\"{}\" errors=\"{}\" skipped=\"{}\" "
      "time=\"{:.3f}\" hostname=\"{}\" timestamp=\"{}\">\n",
      name, cases.size(), outcomes["failure"], outcomes["error"], outcomes["skipped"], seconds,
      xml_escaped(run.start.host), xml_escaped(run.start.started));
}

// `verdict` is null but for the last part of a run.
void write_suites(const Run& run, const Run& part, const std::string& root, const Result* verdict,
                  std::ostream& out) {
  std::map<std::string, std::vector<const Result*>> suites;
  for (const Result& result : part.results) {
    std::string name = root + (result.gpu ? fmt::format(".gpu{}", *result.gpu) : ".node");
    // Jenkins follows a test from build to build by its class, which must not depend on chance.
    if (result.condition && result.condition->on_any_gpu) name = root + ".any-gpu";
    if (result.xnack) name += fmt::format("-xnack-{}", to_string(*result.xnack));
    if (const std::string label = label_of(result.condition); !label.empty()) name += "-" + label;
    suites[name].push_back(&result);
  }
  if (verdict != nullptr) suites[root + ".node"].push_back(verdict);
  for (const auto& [name, cases] : suites) {
    open_suite(name, cases, run, out);
    for (const Result* result : cases) {
      write_case(name, *result, result == verdict ? verdict_details(run) : junit_details(*result),
                 out);
    }
    out << "  </testsuite>\n";
  }
}

}  // namespace

void write_junit(const Run& run, std::ostream& out) {
  // Jenkins makes a tree of the dots in a class name.
  const std::string root = run.is_virtual() ? "REHEARSAL" : "gpuqual";
  const Result verdict = verdict_case(run);
  out << "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n";
  out << fmt::format("<testsuites name=\"{}\" time=\"{:.3f}\">\n", root, run.seconds);
  size_t written = 0;
  run.for_each_part([&](const Run& part) {
    written += part.results.size();
    write_suites(run, part, root, written >= run.result_count() ? &verdict : nullptr, out);
  });
  out << "</testsuites>\n";
}

}  // namespace gpuqual
