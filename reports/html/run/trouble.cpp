// What went wrong: the findings with their advice, each failing case, and what was not covered.
#include <fmt/format.h>

#include <algorithm>

#include "core/base/text.hpp"
#include "core/judge/coverage.hpp"
#include "core/judge/identity_text.hpp"
#include "reports/formats.hpp"
#include "reports/html/run/parts.hpp"

namespace gpuqual::html {
namespace {

Html labelled_line(const char* label, const Html& content) {
  return tag("tr", {{"valign", "top"}},
             {tag("td", {{"width", "60"}}, faint(label)), cell(content)});
}

// Advice has its commands between backquotes.
Html advice_text(std::string_view advice) {
  Html text;
  for (bool quoted = false; !advice.empty(); quoted = !quoted) {
    const std::string_view piece = advice.substr(0, advice.find('`'));
    text += quoted ? code(piece) : prose(piece);
    advice.remove_prefix(std::min(piece.size() + 1, advice.size()));
  }
  return tag("b", text);
}

// Findings of one kind and severity share their advice.
Html finding_panel(const Run& run, const std::vector<const Finding*>& alike) {
  constexpr size_t kShownInFull = 3;
  const Finding& first = *alike.front();
  std::vector<std::string> places;
  Html lines;
  Html repeats;
  for (const Finding* finding : alike) {
    places.push_back(finding->pci ? gpu_at(run, *finding->pci) : "the node");
    if (places.size() > kShownInFull) continue;
    const Html place = alike.size() > 1 ? tag("b", prose(clipped(places.back(), 60) + " ")) : "";
    lines += labelled_line("Seen", {place, prose(clipped(finding->message, 800))});
    if (const Gpu* gpu = run.node.at(finding->pci); gpu != nullptr && !card_text(*gpu).empty()) {
      lines += labelled_line("Card", prose(clipped(card_text(*gpu), 200)));
    }
    if (const Result* result = result_behind(run, *finding)) {
      repeats += labelled_line("Repeat", command_line(*result->repeat));
    }
  }
  if (places.size() > kShownInFull) {
    lines += labelled_line(
        "Also on", prose(clipped(join({places.begin() + kShownInFull, places.end()}), 2000)));
  }
  lines += {labelled_line("Next", advice_text(clipped(first.advice, 2000))), repeats};
  const Look look = look_of(first.severity);
  const std::string where = alike.size() == 1 ? places.front() : counted(alike.size(), "place");
  const Html title = {mark(look, clipped(first.kind, 80)), alike.size() == 1 ? " on " : " in ",
                      prose(clipped(where, 60)), faint({" · ", to_string(first.severity)})};
  return panel(
      look, {tag("font", {{"size", "3"}}, title), tag("table", {{"role", "presentation"}}, lines)});
}

// "hang at 0:12:05, 3:40:59; fail at 1:02:03 (of 288 rounds)". No hang or crash is left out.
std::string occurrences(const Run& run, const CaseRounds& entry) {
  constexpr size_t kLesserOnesShown = 5;
  std::map<Status, std::vector<std::string>, std::greater<>> times;
  size_t rounds = 0;
  for (const size_t index : entry.rounds) {
    const Result& result = run.results[index];
    rounds += run.times(result);
    if (result.status != Status::kWarn && !is_failure(result.status)) continue;
    for (const TimeSpan& span : run.rounds_of(result).spans)
      times[result.status].push_back(clock_text(within(run, span).end));
  }
  const auto parts = texts_of(times, [&](const auto& status, const auto& when) {
    return fmt::format("{} at {}", to_string(status),
                       status >= Status::kHang ? join(when) : join_at_most(when, kLesserOnesShown));
  });
  return join(parts, "; ") + (rounds > 1 ? fmt::format(" (of {} rounds)", rounds) : "");
}

Html failure_details(const Result& result, SizeCappedRows& evidence_shown) {
  Html details = tag("div", prose(clipped(result.message, 1500)));
  if (result.step && result.message.find(*result.step) == std::string::npos) {
    details += tag("div", {faint("In step "), prose(clipped(*result.step, 200))});
  }
  if (result.repeat) details += tag("div", {faint("Repeat "), command_line(*result.repeat)});
  if (result.evidence) {
    evidence_shown.add([&] {
      Html text = code(clipped(describe(*result.evidence), 12000));
      details += folded(faint("Threads, logs and sensors at the time"), text);
      return text;
    });
  }
  return details;
}

}  // namespace

Html findings_part(const Run& run) {
  SizeCappedRows panels(200);
  for (const Severity severity : {Severity::kFail, Severity::kWarn, Severity::kInfo}) {
    std::map<std::string, std::vector<const Finding*>> by_kind;
    for (const Finding& finding : run.findings) {
      if (finding.severity == severity) by_kind[finding.kind].push_back(&finding);
    }
    for (const auto& kind : by_kind) panels.add([&] { return finding_panel(run, kind.second); });
  }
  return {panels.items(), panels.rest("finding")};
}

Html failures_part(const Run& run, const CaseTable& cases) {
  std::vector<const CaseRounds*> failing;
  for (const auto& [key, entry] : cases) {
    if (entry.worst->status == Status::kWarn || is_failure(entry.worst->status)) {
      failing.push_back(&entry);
    }
  }
  if (failing.empty()) return {};
  std::ranges::sort(failing, [](const CaseRounds* a, const CaseRounds* b) {
    return std::pair(b->worst->status, a->worst) < std::pair(a->worst->status, b->worst);
  });

  SizeCappedRows rows(900);
  SizeCappedRows evidence_shown(150);
  for (const CaseRounds* entry : failing) {
    rows.add([&] {
      const Result& result = *entry->worst;
      const Html when = tag("div", faint(occurrences(run, *entry)));
      return tag("tr", {{"id", failure_id(*entry)}},
                 {tinted_cell(look_of(result.status), mark(result.status)),
                  cell({tag("b", prose(clipped(result.check, 80))), tag("br"), place_of(result)}),
                  cell({when, failure_details(result, evidence_shown)})});
    });
  }
  return {table_of({"Status", "Check", "What happened"}, rows.items()), rows.rest("case"),
          evidence_shown.rest("evidence record")};
}

Html coverage_part(const Run& run) {
  SizeCappedRows rows(100);
  for (const CoverageGap& gap : coverage_gaps(run)) {
    rows.add([&] {
      const Html what = {gap.status ? Html{mark(*gap.status), "\u2002"} : Html(),
                         prose(clipped(gap.reason, 600))};
      const Html checks = tag("div", faint(prose(clipped(join(gap.checks), 4000))));
      return row({cell({what, checks}), cell(gap.where.empty() ? "the whole run" : gap.where)});
    });
  }
  if (rows.items().empty()) return explanation("Every check ran in full.");
  return {table_of({"What, and why", "Where"}, rows.items()), rows.rest("reason")};
}

}  // namespace gpuqual::html
