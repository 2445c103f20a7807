// What --strict makes of a warning, and the verdict on a run.
#include <fmt/format.h>

#include <algorithm>

#include "core/base/enum_names.hpp"
#include "core/base/text.hpp"
#include "core/judge/run.hpp"
#include "core/judge/test_table.hpp"

namespace gpuqual {

GPUQUAL_ENUM_NAMES(Verdict, "verdict", "pass", "fail", "inconclusive")

int exit_code(Verdict verdict) {
  constexpr std::array kCodes = {0, 1, 3};
  return kCodes.at(static_cast<size_t>(verdict));
}

Severity Run::judged(Severity severity, Category category) const {
  const bool is_raised =
      start.strict && severity == Severity::kWarn && category != Category::kExplainsBlock;
  return is_raised ? Severity::kFail : severity;
}

Status Run::judged(Status status) const {
  return start.strict && status == Status::kWarn ? Status::kFail : status;
}

// If work for the GPUs was asked for, passive checks cannot stand in for it.
bool Run::something_ran() const {
  // Nor can the built-in checks stand in for the user's tests.
  const auto is_test = [](const Result& result) { return result.condition.has_value(); };
  const bool has_tests = std::ranges::any_of(results, is_test);
  const auto uses_gpu = [&](const Result& result) {
    return has_tests ? is_test(result) : result.xnack.has_value();
  };
  const bool needs_gpu_work = std::ranges::any_of(results, uses_gpu);
  return std::ranges::any_of(results, [&](const Result& result) {
    return (result.status == Status::kPass || result.status == Status::kWarn) &&
           (uses_gpu(result) || !needs_gpu_work);
  });
}

Verdict Run::verdict() const {
  if (forgotten_results > 0) throw std::logic_error("a part of a run has no verdict");
  const auto failed = [](const Result& result) { return is_failure(result.status); };
  const auto fatal = [](const Finding& finding) { return finding.severity == Severity::kFail; };
  if (std::ranges::any_of(results, failed) || std::ranges::any_of(findings, fatal)) {
    return Verdict::kFail;
  }
  const bool complete = finished_ && !cut_short && count(Status::kBlocked) == 0;
  return something_ran() && complete ? Verdict::kPass : Verdict::kInconclusive;
}

std::string Run::verdict_reason() const {
  if (verdict() == Verdict::kFail) {
    std::vector<std::string> causes;
    for (const Finding& finding : findings) {
      if (finding.severity != Severity::kFail) continue;
      causes.push_back(finding.pci ? finding.kind + " at " + *finding.pci : finding.kind);
    }
    const std::string pattern = start.tests ? test_table_of(*this).pattern : "";
    return (causes.empty() ? "a check failed" : join_at_most(causes, 4)) +
           (pattern.empty() ? "" : ": " + pattern);
  }
  if (cut_short) return *cut_short;
  if (std::ranges::count(findings, kind::kUnsupportedGpu.name, &Finding::kind) > 0)
    return "Radeons and integrated GPUs are not supported yet, and this machine has no other GPU";
  if (start.watched) {
    const auto blocked = std::ranges::find(results, Status::kBlocked, &Result::status);
    return blocked == results.end() ? "nothing was found" : first_line(blocked->message);
  }
  if (const size_t blocked = count(Status::kBlocked); blocked > 0) {
    return counted(blocked, "check") + " could not run";
  }
  if (results.empty()) return "nothing ran: no check matches the level and the filter";
  if (count(Status::kSkip) == result_count()) return "nothing ran: every check was skipped";
  if (!something_ran() && start.tests) return "none of your tests ran: all were skipped";
  if (!something_ran()) return "nothing ran on a GPU: all but the passive checks were skipped";
  return fmt::format("{} passed", counted(count(Status::kPass) + count(Status::kWarn), "check")) +
         (count(Status::kWarn) > 0 ? fmt::format(", {} with a warning", count(Status::kWarn)) : "");
}

}  // namespace gpuqual
