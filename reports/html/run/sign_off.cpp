// The sign-off table. It prints on sheets of its own, and so repeats whose it is.
#include "core/judge/acceptance/sign_off.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "reports/formats.hpp"
#include "reports/html/run/parts.hpp"

namespace gpuqual::html {
namespace {

// With their serials, no more fit across a sheet of paper.
constexpr size_t kCardsAcross = 4;

Html short_prose(std::string_view text) { return prose(clipped(text, 300)); }

Html standing_cell(const SignOffCell& found) {
  // In the order of Fulfilment.
  constexpr std::array<std::pair<Status, const char*>, 5> kShown = {
      {{Status::kPass, "met"},
       {Status::kWarn, "in\u00a0part"},
       {Status::kWarn, "warned"},
       {Status::kBlocked, "not\u00a0measured"},
       {Status::kFail, "not\u00a0met"}}};
  const auto [status, word] = kShown.at(static_cast<size_t>(found.standing));
  const Html content = {mark(look_of(status), word),
                        found.found.empty() ? Html() : tag("div", short_prose(found.found))};
  return status == Status::kPass ? cell(content) : tinted_cell(look_of(status), content);
}

Html requirement_cells(const SignOffRow& requirement) {
  return {cell({tag("b", short_prose(requirement.name)),
                tag("div", faint(short_prose(requirement.checks)))}),
          cell(short_prose(requirement.limit))};
}

// A table's head is printed again on each sheet, so no sheet of a rehearsal is without its mark.
Html marked_table(const Run& run, const Html& headings, size_t columns, const Html& body) {
  Html head;
  if (run.is_virtual()) {
    head = row(tag("th", {{"colspan", std::to_string(columns)}, {"align", "left"}},
                   prose(rehearsal_notice(clipped(*run.start.virtual_node, 100)))));
  }
  return {table({head, tag("tr", {{"valign", "top"}}, headings)}, body), tag("br")};
}

bool is_of_host(const SignOffRow& requirement) {
  return requirement.cells.size() == 1 && !requirement.cells.front().gpu;
}

Html host_requirements(const Run& run, const SignOff& table) {
  SizeCappedRows rows(100);
  for (const SignOffRow& requirement : table.rows) {
    if (!is_of_host(requirement)) continue;
    rows.add([&] {
      return row({requirement_cells(requirement), standing_cell(requirement.cells.front())});
    });
  }
  if (rows.items().empty()) return {};
  return {
      marked_table(run, {heading_cell("Requirement"), heading_cell("Limit"), heading_cell("Host")},
                   3, rows.items()),
      rows.rest("requirement")};
}

Html card_heading(const Gpu& gpu) {
  return heading_cell(
      {fmt::format("GPU {}", gpu.index),
       tag("div", gpu.serial ? monospaced(short_prose(*gpu.serial)) : faint("no serial")),
       tag("div", faint(short_prose(gpu.slot.value_or(gpu.pci))))});
}

Html card_requirements(const Run& run, const SignOff& table) {
  SizeCappedRows blocks(400);
  for (size_t first = 0; first < run.node.gpus.size(); first += kCardsAcross) {
    const size_t end = std::min(first + kCardsAcross, run.node.gpus.size());
    blocks.add([&] {
      Html headings = {heading_cell("Requirement"), heading_cell("Limit")};
      for (size_t i = first; i < end; ++i) headings += card_heading(run.node.gpus[i]);
      SizeCappedRows rows(100);
      for (const SignOffRow& requirement : table.rows) {
        if (is_of_host(requirement)) continue;
        rows.add([&] {
          Html cells = requirement_cells(requirement);
          for (size_t i = first; i < end; ++i) cells += standing_cell(requirement.cells.at(i));
          return row(cells);
        });
      }
      if (rows.items().empty()) return Html();
      return Html{marked_table(run, headings, 2 + end - first, rows.items()),
                  rows.rest("requirement")};
    });
  }
  return {blocks.items(), blocks.rest("table")};
}

Html outside_requirements(const Run& run, const SignOff& table) {
  SizeCappedRows rows(50);
  for (const OutsideRequirement& outside : table.not_covered) {
    rows.add([&] {
      return row({cell(short_prose(outside.name)), cell(short_prose(outside.use)), cell("☐")});
    });
  }
  if (rows.items().empty()) return {};
  const Html headings = {heading_cell("Required, and not covered by gpuqual"), heading_cell("Use"),
                         heading_cell("Done")};
  return {marked_table(run, headings, 3, rows.items()), rows.rest("requirement")};
}

Html sign_off_heading(const Run& run, const SignOff& table) {
  std::vector<std::string> facts = {"Host " + run.start.host};
  if (run.node.host.model) facts.push_back(*run.node.host.model);
  if (run.node.host.serial) facts.push_back("serial " + *run.node.host.serial);
  facts.push_back("started " + run.start.started);
  if (const std::string done = progress_text(run); !done.empty()) facts.push_back(done);
  facts.push_back("gpuqual " + run.start.version);

  Verdict shown = run.verdict();
  if (shown == Verdict::kPass && table.rows_met() < table.rows.size())
    shown = Verdict::kInconclusive;
  const std::string conclusion = fmt::format("{}. The run's verdict is {}.", table.conclusion(),
                                             upper_case(to_string(run.verdict())));
  return {
      tag("p", {tag("b", short_prose(table.title)), tag("div", faint(short_prose(table.source))),
                tag("div", prose(clipped(join(facts, " · "), 1000)))}),
      panel(look_of(shown), inked(look_of(shown).ink, tag("b", conclusion)))};
}

}  // namespace

Html sign_off_part(const Run& run) {
  if (!run.acceptance) return {};
  const SignOff table = sign_off(run);
  const std::string blank(24, '_');
  const Html signature =
      run.is_virtual()
          ? rehearsal_banner("REHEARSAL: no hardware was tested, so there is nothing to sign.")
          : tag("p", {tag("br"), fmt::format("Name {0}\u2003Date {0}\u2003Signature {0}", blank)});
  return tag(
      "div", {{"class", "sign-off"}},
      {sign_off_heading(run, table), host_requirements(run, table), card_requirements(run, table),
       explanation("A figure is the card's worst of all rounds. “In part” means that a "
                   "check passed but left something out, which “Not covered” names."),
       outside_requirements(run, table), signature});
}

}  // namespace gpuqual::html
