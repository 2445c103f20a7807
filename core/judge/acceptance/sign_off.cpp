#include "core/judge/acceptance/sign_off.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <set>

#include "core/base/enum_names.hpp"
#include "core/base/json.hpp"
#include "core/base/text.hpp"
#include "core/model/check_spec.hpp"

namespace gpuqual {
namespace {

// A passive check looks at a device once, and a check of the node at the GPUs under test.
bool speaks_for(const Result& result, const Gpu& gpu, const Run& run, bool is_tested) {
  if (!result.gpu) return is_tested;
  const Gpu* own = run.node.find(*result.gpu);
  return result.gpu == gpu.index ||
         (!result.xnack && own != nullptr && own->device_pci() == gpu.device_pci());
}

bool is_under_test(const Gpu& gpu, const Run& run) {
  const auto is_active = [](const Result& result) { return result.gpu && result.xnack; };
  const bool needs_own_work = std::ranges::any_of(run.results, is_active);
  return std::ranges::any_of(run.results, [&](const Result& result) {
    return result.gpu && (result.xnack || !needs_own_work) && speaks_for(result, gpu, run, false);
  });
}

Fulfilment standing_of(const Result& result) {
  if (is_failure(result.status)) return Fulfilment::kNotMet;
  if (result.status == Status::kSkip || result.status == Status::kBlocked)
    return Fulfilment::kNotMeasured;
  if (result.status == Status::kWarn) return Fulfilment::kWarned;
  return result.gaps.empty() ? Fulfilment::kMet : Fulfilment::kInPart;
}

// Null if it names none, or one that is not in the table.
const Gpu* card_blamed_by(const Finding& finding, const Run& run) {
  if (finding.pci) return run.node.at(finding.pci);
  return finding.source && finding.source->gpu ? run.node.find(*finding.source->gpu) : nullptr;
}

bool is_part_of(const Requirement& requirement, const Case& which) {
  return (!requirement.xnack || !which.xnack || which.xnack == requirement.xnack) &&
         std::ranges::count(requirement.checks, which.check) > 0;
}

// In each round that `result` stands for.
std::vector<double> values_over_rounds(const Run& run, const Result& result,
                                       const Measurement& figure) {
  const auto& folded = run.rounds_of(result).figures;
  const auto all = folded.find(figure.name);
  if (all == folded.end()) return {figure.value};
  return list_of<double>(all->second, [](const RoundFigure& round) { return round.value; });
}

class RequirementJudge {
 public:
  RequirementJudge(const Requirement& requirement, const Gpu& gpu, const Run& run)
      : requirement_(requirement), gpu_(gpu), run_(run) {}

  SignOffCell judge(bool is_tested) {
    std::set<std::string> unseen(requirement_.checks.begin(), requirement_.checks.end());
    if (unseen.empty()) worsen(Fulfilment::kNotMeasured);
    for (const Result& result : run_.results) {
      if (!is_part_of(requirement_, result) || !speaks_for(result, gpu_, run_, is_tested)) continue;
      unseen.erase(result.check);
      worsen(standing_of(result));
      if (requirement_.measurement) take_figures(result);
    }
    if (!unseen.empty()) worsen(Fulfilment::kNotMeasured);
    take_findings();
    SignOffCell cell{gpu_.index, standing_};
    if (!worst_) return cell;
    cell.is_beyond_limit = is_worse(
        *worst_, requirement_.floor ? *requirement_.floor : requirement_.ceiling.value_or(0));
    if (cell.is_beyond_limit) cell.standing = Fulfilment::kNotMet;
    cell.found = fmt::format("{:.6g} {}", *worst_, requirement_.unit.value_or(""));
    return cell;
  }

 private:
  void worsen(Fulfilment standing) { standing_ = std::max(standing_, standing); }
  bool is_worse(double a, double b) const { return requirement_.floor ? a < b : a > b; }

  // A check that was stopped after it had found something can pass when the run is resumed.
  void take_findings() {
    for (const Finding& finding : run_.findings) {
      if (finding.severity != Severity::kFail || !finding.source ||
          !is_part_of(requirement_, *finding.source)) {
        continue;
      }
      const Gpu* blamed = card_blamed_by(finding, run_);
      if (blamed == nullptr || blamed == &gpu_) worsen(Fulfilment::kNotMet);
    }
  }

  std::vector<const Measurement*> figures_named(const Result& result,
                                                const std::string& name) const {
    std::vector<const Measurement*> figures;
    for (const Measurement& figure : result.measurements) {
      const bool is_its = !figure.link || figure.link->from == gpu_.index ||
                          (figure.link->both_ways && figure.link->to == gpu_.index);
      if (is_its && glob_matches(name, figure.name) && std::isfinite(figure.value) &&
          lower_case(figure.unit) == lower_case(requirement_.unit.value_or(""))) {
        figures.push_back(&figure);
      }
    }
    return figures;
  }

  void take_figures(const Result& result) {
    std::vector<const Measurement*> figures;
    if (requirement_.or_measurement) figures = figures_named(result, *requirement_.or_measurement);
    if (figures.empty()) figures = figures_named(result, *requirement_.measurement);
    if (figures.empty()) worsen(Fulfilment::kNotMeasured);
    for (const Measurement* figure : figures) {
      for (const double value : values_over_rounds(run_, result, *figure)) {
        if (!worst_ || is_worse(value, *worst_)) worst_ = value;
      }
    }
  }

  const Requirement& requirement_;
  const Gpu& gpu_;
  const Run& run_;
  Fulfilment standing_ = Fulfilment::kMet;
  std::optional<double> worst_;
};

std::string limit_text(const Requirement& requirement) {
  const std::string unit = requirement.unit.value_or("");
  if (requirement.floor) return fmt::format("at least {} {}", *requirement.floor, unit);
  if (requirement.ceiling) return fmt::format("at most {} {}", *requirement.ceiling, unit);
  return "passes";
}

void add_pin_rows(const Run& run, std::vector<SignOffRow>& rows) {
  for (const PinReading& pin : run.acceptance->pins) {
    const Fulfilment standing = pin.is_met  ? Fulfilment::kMet
                                : pin.found ? Fulfilment::kNotMet
                                            : Fulfilment::kNotMeasured;
    const SignOffCell cell{pin.gpu, standing, pin.found.value_or("")};
    if (!pin.gpu) {
      rows.push_back({.name = pin.name, .limit = pin.wanted, .cells = {cell}});
      continue;
    }
    if (rows.empty() || rows.back().name != pin.name ||
        rows.back().cells.size() != run.node.gpus.size()) {
      rows.push_back({.name = pin.name, .limit = pin.wanted});
      for (const Gpu& gpu : run.node.gpus) rows.back().cells.push_back({gpu.index});
    }
    for (SignOffCell& its : rows.back().cells) {
      if (its.gpu == pin.gpu) its = cell;
    }
  }
}

// By card, and under null for the host.
std::map<const Gpu*, std::set<std::string>> failures_outside_requirements(const Run& run) {
  const auto is_required = [&](const Case& which) {
    return std::ranges::any_of(run.acceptance->requirements,
                               [&](const Requirement& one) { return is_part_of(one, which); });
  };
  std::map<const Gpu*, std::set<std::string>> failures;
  std::set<std::string> with_findings;
  for (const Finding& finding : run.findings) {
    if (finding.severity != Severity::kFail) continue;
    if (finding.source) with_findings.insert(finding.source->check);
    const bool has_row = finding.kind == kind::kNotAsPinned ||
                         finding.kind == kind::kRequirementUnmet ||
                         (finding.source && is_required(*finding.source));
    if (!has_row) failures[card_blamed_by(finding, run)].insert(finding.kind);
  }
  for (const Result& result : run.results) {
    if (!is_failure(result.status) || is_required(result)) continue;
    if (!result.gpu && with_findings.contains(result.check)) continue;
    std::set<std::string>& its = failures[result.gpu ? run.node.find(*result.gpu) : nullptr];
    if (its.empty()) its.insert(result.check);
  }
  return failures;
}

// The sheets are read alone, so a card that has failed must not show as all met.
void add_rows_of_other_failures(const Run& run, std::vector<SignOffRow>& rows) {
  auto failures = failures_outside_requirements(run);
  const auto not_met = [](std::optional<int> gpu, const std::set<std::string>& what) {
    return SignOffCell{gpu, Fulfilment::kNotMet, join_at_most({what.begin(), what.end()}, 4)};
  };
  if (const auto host = failures.extract(nullptr)) {
    rows.push_back({"Other failures of the node", "none", "", {not_met({}, host.mapped())}});
  }
  if (failures.empty()) return;
  SignOffRow& row = rows.emplace_back(SignOffRow{"Other failures of the card", "none"});
  for (const Gpu& gpu : run.node.gpus) {
    const auto its = failures.find(&gpu);
    const Fulfilment clean = is_under_test(gpu, run) ? Fulfilment::kMet : Fulfilment::kNotMeasured;
    row.cells.push_back(its == failures.end() ? SignOffCell{gpu.index, clean}
                                              : not_met(gpu.index, its->second));
  }
}

}  // namespace

GPUQUAL_ENUM_NAMES(Fulfilment, "standing", "met", "in-part", "warned", "not-measured", "not-met")

Fulfilment SignOffRow::standing() const {
  return cells.empty() ? Fulfilment::kNotMeasured
                       : std::ranges::max(cells, {}, &SignOffCell::standing).standing;
}

size_t SignOff::rows_met() const {
  return std::ranges::count(rows, Fulfilment::kMet, &SignOffRow::standing);
}

std::string SignOff::conclusion() const {
  return fmt::format("{} of {} met", rows_met(), counted(rows.size(), "requirement")) +
         (not_covered.empty() ? "" : fmt::format("; {} more for other tools", not_covered.size()));
}

SignOff sign_off(const Run& run) {
  const Acceptance& terms = run.acceptance.value();
  SignOff table{.title = terms.title, .source = terms.source, .not_covered = terms.not_covered};
  add_pin_rows(run, table.rows);
  const size_t first = table.rows.size();
  for (const Requirement& requirement : terms.requirements) {
    const std::string mode =
        requirement.xnack ? fmt::format("; XNACK {}", to_string(*requirement.xnack)) : "";
    table.rows.push_back({requirement.name, limit_text(requirement), requirement.check + mode});
  }
  for (const Gpu& gpu : run.node.gpus) {
    const bool is_tested = is_under_test(gpu, run);
    for (size_t i = 0; i < terms.requirements.size(); ++i) {
      table.rows[first + i].cells.push_back(
          RequirementJudge(terms.requirements[i], gpu, run).judge(is_tested));
    }
  }
  add_rows_of_other_failures(run, table.rows);
  return table;
}

std::vector<EventBody> judge_requirements(const Run& run, bool complete) {
  if (!run.acceptance) return {};
  std::map<int, std::vector<std::string>> breaches;
  std::vector<std::string> unmeasured;
  for (const SignOffRow& row : sign_off(run).rows) {
    if (row.checks.empty()) continue;
    if (row.standing() == Fulfilment::kNotMeasured) unmeasured.push_back(row.name);
    for (const SignOffCell& cell : row.cells) {
      if (!cell.is_beyond_limit) continue;
      breaches[*cell.gpu].push_back(
          fmt::format("{}: {}, but it must be {}", row.name, cell.found, row.limit));
    }
  }
  std::vector<EventBody> events;
  events.reserve(breaches.size() + 2);
  for (const auto& [gpu, lines] : breaches) {
    events.emplace_back(
        make_finding(kind::kRequirementUnmet, run.node.find(gpu)->pci, join(lines, "\n")));
  }
  if (unmeasured.empty() || !complete) return events;
  const std::string message = "not measured on every card: " + join_at_most(unmeasured, 6);
  events.emplace_back(make_finding(kind::kNotSignedOff, std::nullopt, message));
  // Whoever names checks, as a `Repeat:` command does, asks about those and not for a sign-off.
  if (run.start.filter.empty() && run.latest({"SignOff"}) == run.results.size())
    events.emplace_back(Result{{"SignOff"}, Status::kBlocked, message});
  return events;
}

void to_json(Json& json, const SignOff& table) {
  json = {{"title", table.title},
          {"source", table.source},
          {"all_met", table.rows_met() == table.rows.size()},
          {"rows", Json::array()},
          {"not_covered", table.not_covered}};
  for (const SignOffRow& row : table.rows) {
    Json cells = Json::array();
    for (const SignOffCell& cell : row.cells)
      cells.push_back({{"gpu", cell.gpu}, {"standing", cell.standing}, {"found", cell.found}});
    json["rows"].push_back(
        {{"name", row.name}, {"limit", row.limit}, {"checks", row.checks}, {"cells", cells}});
  }
}

}  // namespace gpuqual
