// repro.html: the conclusion of a hunt, and each of its trials.
#include <fmt/format.h>

#include "core/base/text.hpp"
#include "reports/html/page.hpp"
#include "runner/repro/hunt.hpp"

namespace gpuqual::repro {

void write_conclusion_page(const Hunt& hunt, std::ostream& out) {
  using namespace html;
  const int code = exit_code(hunt);
  const Verdict verdict = code == gpuqual::exit_code(Verdict::kPass)   ? Verdict::kPass
                          : code == gpuqual::exit_code(Verdict::kFail) ? Verdict::kFail
                                                                       : Verdict::kInconclusive;
  const std::string text = conclusion_text(hunt);
  const std::string headline = text.substr(0, text.find(':'));
  const size_t lead_end = std::min(text.find("\n\n"), text.size());

  Html rows;
  size_t number = 0;
  for (const Trial& trial : hunt.trials) {
    const Html evidence =
        trial.folder ? tag("a", {{"href", *trial.folder + "/report.html"}}, *trial.folder) : Html();
    rows += row({number_cell(std::to_string(++number)), cell(mark(trial.status)),
                 cell(describe_with_check(trial.conditions)),
                 number_cell(fmt::format("{:.1f}", trial.took.count())),
                 cell(prose(clipped(first_line(trial.message), 300))), cell(evidence)});
  }
  const std::optional<VirtualNode> node = current_virtual_node();
  write_page(
      fmt::format("{}{}: gpuqual repro", node ? "REHEARSAL " : "", headline),
      {tag("h1", "gpuqual repro"), tag("p", html::code(hunt.request.run.command)),
       node ? rehearsal_banner(rehearsal_notice(node->name)) : Html(),
       banner(look_of(verdict), upper_case(headline), prose(text.substr(0, lead_end))),
       section("counts", "The counts",
               tag("pre", text.substr(std::min(lead_end + 2, text.size())))),
       section("trials", "Trials",
               table_of({"Trial", "Result", "Conditions", "Seconds", "What happened", "Evidence"},
                        rows))},
      out);
}

}  // namespace gpuqual::repro
