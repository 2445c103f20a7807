// report.html: the verdict and what to do about it, then the grounds for it.
#include <fmt/format.h>

#include <algorithm>

#include "core/base/text.hpp"
#include "core/judge/test_table.hpp"
#include "reports/formats.hpp"
#include "reports/html/run/parts.hpp"

namespace gpuqual::html {
namespace {

constexpr size_t kPageKilobytes = 4500;

struct PageSection {
  const char* id;
  const char* title;
  Html content;
};

std::string gpus_by_kind(const Run& run) {
  std::map<std::string, int> counts;
  for (const Gpu& gpu : run.node.gpus) ++counts[gpu.sku == kUnknownSku ? gpu.gfx : gpu.sku];
  const auto kinds = texts_of(counts, [&](const auto& kind, const auto& count) {
    return fmt::format("{} ({})", counted(count, "GPU"), clipped(kind, 40));
  });
  return kinds.empty() ? "no GPU" : join_at_most(kinds, 4);
}

Html masthead(const Run& run) {
  const std::string facts =
      fmt::format("{} · {} · started {} · took {}", gpus_by_kind(run),
                  run.start.watched ? "watch of " + clipped(*run.start.watched, 200)
                                    : fmt::format("level {}", to_string(run.start.level)),
                  clipped(run.start.started, 40), duration_text(run.seconds));
  const std::string done = progress_text(run);
  return {tag("h1", {faint("gpuqual on "), prose(clipped(run.start.host, 255))}),
          explanation(prose(done.empty() ? facts : facts + " · " + done))};
}

const char* next_step(const Run& run) {
  if (only_tests_failed(run)) return "Your own tests failed. That says nothing against the node.";
  if (run.verdict() == Verdict::kFail) {
    if (run.start.watched) return "The job has trouble. That alone says nothing against the node.";
    return run.is_virtual() ? "On a real node, this would mean: keep it out of service."
                            : "Keep this node out of service until the failures below are cleared.";
  }
  if (run.verdict() == Verdict::kInconclusive) {
    return "Nothing failed, but this is not a pass. Remove the cause and run again.";
  }
  const auto warns = [](const Finding& finding) { return finding.severity == Severity::kWarn; };
  const bool warned = run.count(Status::kWarn) > 0 || std::ranges::any_of(run.findings, warns);
  return warned ? "Nothing failed. Look into the warnings below."
                : "There is nothing to do. A pass speaks only for what was covered.";
}

Html verdict_banner(const Run& run) {
  Html tally;
  for (int i = static_cast<int>(Status::kCrash); i >= 0; --i) {
    const auto status = static_cast<Status>(i);
    if (const size_t count = run.count(status); count > 0) {
      tally +=
          {mark(look_of(status), fmt::format("{}\u00a0{}", count, to_string(status))), " \u2003"};
    }
  }
  return banner(look_of(run.verdict()), upper_case(to_string(run.verdict())),
                {tag("b", prose(clipped(run.verdict_reason(), 1000))), tag("br"), next_step(run),
                 tag("br"), tag("font", {{"size", "2"}}, tally)});
}

Html run_page(const Run& run, const Timeline& timeline) {
  const CaseTable cases = cases_of(run);
  const std::vector<Measured> figures = worst_figures(run);
  std::vector<PageSection> parts = {
      {"findings", "What to do", findings_part(run)},
      {"tests", "Tests by condition", tests_part(run, cases)},
      {"checks", "Checks", matrix_part(run, cases)},
      {"failures", "Failures and warnings", failures_part(run, cases)},
      {"coverage", "Not covered", coverage_part(run)},
      {"measurements", "Measurements", measurements_part(run, figures)},
      {"links", "Peer links", links_part(run, figures)},
      {"node", "Node and run", node_part(run)}};
  // The timeline follows the checks, but is made last: it gets the room that the others leave.
  size_t room = kPageKilobytes;
  for (const PageSection& part : parts) room -= std::min(room, part.content.markup().size() / 1000);
  parts.insert(parts.begin() + 3, {"timeline", "Timeline", timeline_part(run, timeline, room)});

  parts.insert(parts.begin() + 1, {"sign-off", "Sign-off", sign_off_part(run)});

  Html contents;
  Html sections;
  for (const PageSection& part : parts) {
    if (part.content.empty()) continue;
    contents += {contents.empty() ? "" : " · ", link_to(part.id, part.title)};
    sections += section(part.id, part.title, part.content);
  }
  const Html notice =
      run.is_virtual() ? rehearsal_banner(rehearsal_notice(clipped(*run.start.virtual_node, 100)))
                       : Html();
  return {masthead(run), notice, verdict_banner(run), tag("nav", contents), sections, notice};
}

}  // namespace
}  // namespace gpuqual::html

void gpuqual::write_html(const ReportSource& source, std::ostream& out) {
  const Run& run = source.run;
  const std::string title =
      fmt::format("{}{}: gpuqual on {}", run.is_virtual() ? "REHEARSAL " : "",
                  upper_case(to_string(run.verdict())), clipped(run.start.host, 255));
  html::write_page(title, html::run_page(run, source.timeline()), out);
}
