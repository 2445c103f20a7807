// The end of the console view: each GPU, what was not covered, what to do, and the verdict last.
#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <set>

#include "core/base/text.hpp"
#include "core/judge/acceptance/sign_off.hpp"
#include "core/judge/coverage.hpp"
#include "core/judge/identity_text.hpp"
#include "core/judge/outcomes.hpp"
#include "reports/formats.hpp"
#include "reports/test_table_text.hpp"

namespace gpuqual {
namespace {

// "XNACK off: 12 pass, 1 fail; XNACK on: 13 skip"
std::string tally(const Run& run, std::optional<int> gpu) {
  std::map<std::optional<Xnack>, std::map<Status, size_t>> counts;
  for (const Result& result : run.results) {
    if (result.gpu == gpu) counts[result.xnack][result.status] += run.times(result);
  }
  std::vector<std::string> modes;
  for (const auto& [xnack, by_status] : counts) {
    const auto parts = texts_of(by_status, [&](const auto& status, const auto& count) {
      return fmt::format("{} {}", count, to_string(status));
    });
    modes.push_back((xnack ? fmt::format("XNACK {}: ", to_string(*xnack)) : "") + join(parts));
  }
  return join(modes, "; ");
}

// Passive checks look at a device once, through one of its partitions.
std::string why_no_results(const Run& run, const Gpu& gpu) {
  const auto is_active = [](const Result& result) { return result.xnack.has_value(); };
  if (std::ranges::any_of(run.results, is_active)) return "not checked";
  for (const Gpu& other : run.node.gpus) {
    if (other.device_pci() == gpu.device_pci() && !tally(run, other.index).empty()) {
      return fmt::format("as GPU {}", other.index);
    }
  }
  return "not checked";
}

std::string gpu_table(const Run& run) {
  const std::string of_node = tally(run, std::nullopt);
  std::string text = fmt::format("{:<30}{}\n", "Node", of_node.empty() ? "not checked" : of_node);
  for (const Gpu& gpu : run.node.gpus) {
    const std::string own = tally(run, gpu.index);
    text +=
        fmt::format("GPU {:<3}{}  {:<8} {}\n", gpu.index, gpu.pci, gpu.is_amd() ? gpu.sku : gpu.gfx,
                    own.empty() ? why_no_results(run, gpu) : own);
  }
  return text;
}

std::string not_covered(const Run& run) {
  std::string text;
  for (const CoverageGap& gap : coverage_gaps(run)) {
    std::string what = gap.status ? to_string(*gap.status) + std::string(" ") : "";
    what += join_at_most(gap.checks, 2);
    if (!gap.where.empty()) what += gap.checks.empty() ? gap.where : " (" + gap.where + ")";
    text += fmt::format("  {}{}{}\n", what, what.empty() ? "" : ": ",
                        join(split(gap.reason, "\n"), "\n    "));
  }
  return text.empty() ? "" : "\nNot covered\n" + text;
}

std::string finding_text(const Run& run, const Finding& finding) {
  std::string where;
  if (finding.pci) where = (run.node.at(finding.pci) ? " on " : " at ") + gpu_at(run, *finding.pci);
  std::string text =
      fmt::format("\n{} {}{}\n  {}\n  Next: {}\n", upper_case(to_string(finding.severity)),
                  finding.kind, where, join(split(finding.message, "\n"), "\n  "), finding.advice);
  if (const Gpu* gpu = run.node.at(finding.pci); gpu != nullptr && !card_text(*gpu).empty()) {
    text += fmt::format("  Card: {}\n", card_text(*gpu));
  }
  if (const Result* result = result_behind(run, finding)) {
    text += fmt::format("  Repeat: {}\n", *result->repeat);
  }
  return text;
}

// By device, since passive checks take only one partition of each.
std::string share_of_gpus(const Run& run) {
  std::set<std::string> all;
  std::set<std::string> tested;
  for (const Gpu& gpu : run.node.gpus) {
    all.insert(gpu.device_pci());
    if (std::ranges::count(run.results, gpu.index, &Result::gpu) > 0)
      tested.insert(gpu.device_pci());
  }
  if (tested.empty() || tested == all) return "";
  return fmt::format("; on {} of {} GPUs", tested.size(), all.size());
}

// The hooks keep only the last line, so it says what would make a reader doubt its verdict.
std::string reservations(const Run& run) {
  std::string text;
  if (!run.start.filter.empty()) text += "; filter " + clipped(first_line(run.start.filter), 60);
  if (run.verdict() == Verdict::kFail) return text;
  text += share_of_gpus(run);
  std::vector<std::string> kinds;
  for (const Finding& finding : run.findings) {
    if (finding.severity == Severity::kWarn && std::ranges::count(kinds, finding.kind) == 0)
      kinds.push_back(finding.kind);
  }
  return kinds.empty() ? text : text + "; warning " + join_at_most(kinds, 4);
}

}  // namespace

std::string progress_text(const Run& run) {
  const double planned = run.start.planned_seconds;
  if (planned <= 0 && run.resumes.empty()) return "";
  const auto length = [&](double seconds) {
    if (planned >= 3600) return fmt::format("{:g} h", std::floor(seconds / 36) / 100);
    return fmt::format("{:g} s", std::floor(seconds * 10) / 10);
  };
  std::string text =
      fmt::format("{} in {}", counted(run.rounds_done(), "round"), length(run.seconds));
  if (planned > 0) text += fmt::format(", of {} planned", length(planned));
  if (!run.resumes.empty()) text += "; resumed " + counted(run.resumes.size(), "time");
  if (run.reboots() > 0) text += ", after " + counted(run.reboots(), "reboot");
  return text;
}

void write_summary(const Run& run, std::ostream& out) {
  std::string text;
  if (run.start.watched) {
    text = not_covered(run);
  } else if (!run.results.empty()) {
    text = gpu_table(run) + not_covered(run) + test_table_text(run);
  }
  // The worst stands last, next to the verdict.
  for (const Severity severity : {Severity::kInfo, Severity::kWarn, Severity::kFail}) {
    for (const Finding& finding : run.findings) {
      if (finding.severity == severity) text += finding_text(run, finding);
    }
  }
  text += '\n';
  if (run.acceptance) text += fmt::format("Sign-off: {}\n", sign_off(run).conclusion());
  if (const std::string done = progress_text(run); !done.empty()) text += "Done: " + done + '\n';
  out << printable(text);
  write_verdict(run, out);
}

void write_verdict(const Run& run, std::ostream& out) {
  std::string text;
  if (run.is_virtual()) text += rehearsal_notice(*run.start.virtual_node) + '\n';
  text +=
      fmt::format("{}: {}{} ({}, {}, {:.1f} s)\n", upper_case(to_string(run.verdict())),
                  run.verdict_reason(), reservations(run), run.start.host,
                  run.start.watched ? "watch" : fmt::format("level {}", to_string(run.start.level)),
                  run.seconds);
  out << printable(text);
}

}  // namespace gpuqual
