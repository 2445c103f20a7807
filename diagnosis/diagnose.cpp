// Explains a log or a trace, as text or as JSON.
#include "diagnosis/diagnose.hpp"

#include <fmt/format.h>

#include "core/base/json.hpp"
#include "core/base/text.hpp"
#include "core/model/finding.hpp"
#include "diagnosis/input.hpp"
#include "diagnosis/log_scanner.hpp"
#include "diagnosis/traces/readers.hpp"
#include "diagnosis/traces/trace_analysis.hpp"

namespace gpuqual {
namespace diagnosis {
namespace {

constexpr size_t kTextWidth = 100;

// A line that outgrows a block is read in pieces, which overlap by more than any message.
constexpr size_t kPieceOverlap = 1024;

struct Explanation {
  std::vector<Finding> findings;
  std::optional<TraceSummary> trace;
  std::optional<std::string> incomplete;  // why the input cannot show that nothing is wrong
};

Explanation explain_log(Input& input) {
  LogScanner scanner({.is_pasted = true});
  std::string unfinished;
  for (; !input.block().empty(); input.advance()) {
    const std::string_view block = input.block();
    const size_t first_end = block.find_first_of("\r\n");
    unfinished += block.substr(0, first_end);
    if (first_end != block.npos) {
      const size_t last_end = block.find_last_of("\r\n");
      scanner.feed(unfinished);
      scanner.feed(block.substr(first_end, last_end - first_end));
      unfinished = block.substr(last_end + 1);
    } else if (unfinished.size() > Input::kBlockBytes) {
      scanner.feed(unfinished);
      unfinished.erase(0, unfinished.size() - kPieceOverlap);
    }
  }
  scanner.feed(unfinished);
  Explanation explanation{scanner.findings()};
  if (input.is_cut()) {
    explanation.incomplete = "it is cut short: its gzip data ends too soon, and the rest is unread";
  } else if (explanation.findings.empty()) {
    explanation.incomplete = input.is_noisy() ? "it is mostly not text" : scanner.why_no_answer();
  }
  return explanation;
}

Explanation explain_trace(const Trace& whole, const Input& input) {
  TraceSummary trace = analyse(whole);
  input.require_uncut();
  Explanation explanation{trace.findings};
  if (trace.kernels == 0) {
    explanation.incomplete =
        "the trace has no GPU kernels with times to check; `rocprofv3 --kernel-trace` records them";
  }
  explanation.trace = std::move(trace);
  return explanation;
}

Explanation explain(Input& input) {
  if (input.is_database()) return explain_trace(read_database_trace(input), input);
  if (is_profiler_csv(input.block())) return explain_trace(read_csv_trace(input), input);
  if (is_json_document(input.block())) return explain_trace(read_json_trace(input), input);
  return explain_log(input);
}

Json trace_json(const TraceSummary& trace) {
  Json gpus = Json::array();
  for (const GpuActivity& gpu : trace.gpus) {
    Json gaps = Json::array();
    for (const IdleGap& gap : gpu.longest_gaps) {
      gaps.push_back({{"start_ns", gap.start_ns},
                      {"duration_ns", gap.duration_ns},
                      {"after", gap.after},
                      {"before", gap.before}});
    }
    gpus.push_back({{"pid", gpu.pid},
                    {"kernels", gpu.kernels},
                    {"span_ns", gpu.span_ns},
                    {"idle_ns", gpu.idle_ns},
                    {"idle_share", gpu.idle_share},
                    {"longest_gaps", gaps}});
  }
  return {{"kernels", trace.kernels},
          {"overlaps", trace.overlaps},
          {"worst_overlap_ns", trace.worst_overlap_ns},
          {"gpus", gpus},
          {"notes", trace.notes}};
}

std::string format_nanoseconds(int64_t ns) {
  if (ns < 1'000) return fmt::format("{} ns", ns);
  if (ns < 1'000'000) return fmt::format("{:.3f} us", ns / 1e3);
  if (ns < 1'000'000'000) return fmt::format("{:.3f} ms", ns / 1e6);
  return fmt::format("{:.3f} s", ns / 1e9);
}

// A labelled paragraph, folded at spaces.
void write_field(std::ostream& out, std::string_view label, std::string_view text) {
  constexpr size_t kIndent = 12;
  constexpr size_t kRoom = kTextWidth - kIndent;
  for (; !text.empty(); label = "") {
    size_t end = text.size() <= kRoom ? text.size() : text.rfind(' ', kRoom);
    if (end == text.npos) end = std::min(text.find(' '), text.size());
    out << fmt::format("  {:<{}}{}\n", label, kIndent - 2, text.substr(0, end));
    text.remove_prefix(std::min(end + 1, text.size()));
  }
}

void write_findings(std::ostream& out, const std::vector<Finding>& findings) {
  for (const Finding& finding : findings) {
    out << fmt::format("{}: {}{}\n", to_string(finding.severity), finding.kind,
                       finding.pci ? " on " + *finding.pci : "");
    write_field(out, "meaning", find_kind(finding.kind)->meaning);
    out << "  evidence  " << finding.message << '\n';  // unfolded, to be searched for
    write_field(out, "next", finding.advice);
    out << '\n';
  }
}

void write_activity(std::ostream& out, const TraceSummary& trace) {
  for (const GpuActivity& gpu : trace.gpus) {
    out << fmt::format("GPU {}: {} in {}, idle {:.1f}% of that time\n", gpu.pid,
                       counted(gpu.kernels, "kernel"), format_nanoseconds(gpu.span_ns),
                       100 * gpu.idle_share);
    for (const IdleGap& gap : gpu.longest_gaps) {
      out << fmt::format("  gap of {:>10} at {:>10}, before {:.60}\n",
                         format_nanoseconds(gap.duration_ns), format_nanoseconds(gap.start_ns),
                         gap.before);
    }
    out << '\n';
  }
  for (const std::string& note : trace.notes) out << note << "\n\n";
}

std::string conclusion(const Explanation& explanation) {
  const auto& [findings, trace, incomplete] = explanation;
  if (!findings.empty()) {
    return counted(findings.size(), "finding") + (incomplete ? ", but " + *incomplete : "") + ".";
  }
  if (incomplete) return "No answer: " + *incomplete;
  if (!trace) return "No findings: no line is of a known kind of AMD GPU trouble.";
  if (trace->overlaps > 0)
    return fmt::format("No findings among {}.", counted(trace->kernels, "kernel"));
  return fmt::format("No findings: no overlap among {}.", counted(trace->kernels, "kernel"));
}

}  // namespace
}  // namespace diagnosis

int diagnose(const std::string& path_or_dash, bool json, std::ostream& out) {
  using namespace diagnosis;
  Input input(path_or_dash);
  const Explanation explanation = explain(input);
  const auto& [findings, trace, incomplete] = explanation;

  if (json) {
    Json result = {{"schema", 1}, {"findings", findings}, {"incomplete", incomplete}};
    if (trace) result["trace"] = trace_json(*trace);
    out << dump(result, 2) << '\n';
  } else {
    if (trace) write_activity(out, *trace);
    write_findings(out, findings);
    out << conclusion(explanation) << '\n';
  }
  return !findings.empty() ? 1 : incomplete ? 3 : 0;
}

}  // namespace gpuqual
