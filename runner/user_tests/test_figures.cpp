#include "runner/user_tests/test_figures.hpp"

#include <fmt/format.h>
#include <re2/re2.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <set>

#include "core/base/text.hpp"
#include "core/judge/breaches.hpp"

namespace gpuqual {
namespace {

std::optional<Better> direction_of_unit(const std::string& unit) {
  static const std::set<std::string> kTimes = {"s", "sec", "ms", "us", "µs", "ns"};
  const std::string lower = lower_case(unit);
  if (kTimes.contains(lower.substr(0, lower.find('/')))) return Better::kLower;
  const bool is_rate = lower.ends_with("/s") || lower.ends_with("/sec") ||
                       lower.ends_with("flops") || lower.ends_with("bps") || lower == "tops";
  return is_rate ? std::optional(Better::kHigher) : std::nullopt;
}

bool is_same_test_name(const std::string& pattern, const std::string& test) {
  return pattern.size() == test.size() && lower_case(pattern) == lower_case(test);
}

bool has_figure_for(const SiteLimit& limit, const Result& result) {
  return std::ranges::any_of(result.measurements,
                             [&](const Measurement& figure) { return limit.names(figure.name); });
}

}  // namespace

std::optional<Measurement> parse_figure(const std::string& name, const std::string& text) {
  static const RE2 kFigure(
      R"(\s*([-+]?(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?)\s*([\pL%/][\pL%/_]*)?\s*)");
  Measurement figure{.name = name};
  if (!RE2::FullMatch(text, kFigure, &figure.value, &figure.unit) || !std::isfinite(figure.value))
    return std::nullopt;
  return figure;
}

TestFigures::TestFigures(const Site& site, const std::string& test) : site_(site) {
  if (!site.config) return;
  for (const FigureRule& rule : site.config->figures) {
    if (!names_check(rule.check, test)) continue;
    rules_.emplace_back(&rule, rule.pattern ? std::make_shared<RE2>(*rule.pattern) : nullptr);
  }
}

void TestFigures::keep(Measurement figure) {
  const auto known = std::ranges::find(figures_, figure.name, &Measurement::name);
  if (known == figures_.end()) return figures_.push_back(std::move(figure));
  *known = std::move(figure);
}

void TestFigures::take_line(const std::string& line) {
  for (const auto& [rule, pattern] : rules_) {
    std::string number;
    if (!pattern || !RE2::PartialMatch(line, *pattern, &number)) continue;
    if (auto figure = parse_figure(rule->name, number)) {
      keep(std::move(*figure));
    } else {
      // An earlier line must not stand in for a last one that says "nan".
      std::erase_if(figures_, [&name = rule->name](const auto& old) { return old.name == name; });
    }
  }
}

void TestFigures::take_properties(const std::vector<GtestCase>& cases, Result& result) {
  std::map<std::string, int> uses;
  for (const GtestCase& test : cases) {
    for (const auto& [name, text] : test.properties) ++uses[name];
  }
  for (const GtestCase& test : cases) {
    for (const auto& [key, text] : test.properties) {
      const std::string name = uses[key] > 1 ? fmt::format("{} {}", test.name, key) : key;
      if (auto figure = parse_figure(name, text)) {
        keep(std::move(*figure));
      } else {
        result.notes[name] = clipped(text, 1000);
      }
    }
  }
}

void TestFigures::complete(Measurement& figure, const Gpu& gpu, const Case& which) const {
  std::optional<Better> better;
  for (const auto& [rule, pattern] : rules_) {
    if (!glob_matches(rule->name, figure.name)) continue;
    if (figure.unit.empty()) figure.unit = rule->unit.value_or("");
    if (rule->better) better = rule->better;
  }
  const bool has_floor = site_.configured(&SiteLimit::floor, gpu, which, figure.name) != nullptr;
  const bool has_ceiling =
      site_.configured(&SiteLimit::ceiling, gpu, which, figure.name) != nullptr;
  if (!better) better = direction_of_unit(figure.unit);
  if (!better && has_floor != has_ceiling) better = has_floor ? Better::kHigher : Better::kLower;
  if (better) figure.ranking = Ranking{.better = *better};
}

void TestFigures::require_named_figures(const Gpu& gpu, Result& result) const {
  const auto require_all = [&](const SiteLimits& limits) {
    for (const SiteLimit& limit : limits) {
      if ((!limit.floor && !limit.ceiling) || !is_same_test_name(*limit.check, result.check) ||
          !limit.covers(gpu, result) || has_figure_for(limit, result)) {
        continue;
      }
      result.worsen(Status::kBlocked, fmt::format("it gave no figure '{}', which has a limit ({})",
                                                  *limit.measurement, limit.source));
    }
  };
  if (site_.config) require_all(site_.config->limits);
  if (site_.baseline) require_all(site_.baseline->limits_of(gpu));
  for (const auto& [rule, pattern] : rules_) {
    if (!pattern || std::ranges::count(figures_, rule->name, &Measurement::name) > 0) continue;
    result.leave_out(
        rule->name,
        fmt::format("not measured: no line has the number that {} asks for", rule->place));
  }
}

void TestFigures::judge(const Gpu& gpu, Result& result) const {
  // Under a lowered clock or cap, a figure is worth showing and not worth judging.
  const bool is_switched = result.condition && result.condition->switched;
  const bool has_passed = result.status == Status::kPass;
  for (Measurement figure : figures_) {
    complete(figure, gpu, result);
    if (is_switched || !has_passed) {
      figure.ranking.reset();
    } else {
      for (const Breach& breach : hold_to_limits(figure, std::nullopt, site_, gpu, result)) {
        result.worsen(breach.of == Breach::Of::kUnit ? Status::kBlocked : Status::kFail,
                      breach.message);
      }
    }
    result.measurements.push_back(std::move(figure));
  }
  if (has_passed && !is_switched) require_named_figures(gpu, result);
}

std::optional<Result> limits_without_figures(const Site& site, const Run& run,
                                             const std::vector<CheckSpec>& checks) {
  if (!site.config || run.node.gpus.empty()) return std::nullopt;
  std::vector<std::string> unmet;
  for (const SiteLimit& limit : site.config->limits) {
    const auto is_for = [&](const CheckSpec& check) {
      return names_check(*limit.check, check.name) && limit.fits(check);
    };
    if ((!limit.floor && !limit.ceiling) || std::ranges::any_of(checks, is_for)) continue;
    std::map<std::optional<Xnack>, bool> met_by_mode;
    for (const Result& result : run.results) {
      if (!result.condition || result.condition->switched) continue;
      const Gpu& gpu = result.gpu ? *run.node.find(*result.gpu) : run.node.gpus.front();
      if (!limit.covers(gpu, result)) continue;
      // A test that did not pass may be the one that has the figure, and is no pass anyway.
      met_by_mode[result.xnack] |=
          result.status >= Status::kBlocked || has_figure_for(limit, result);
    }
    if (std::ranges::all_of(met_by_mode, [](const auto& mode) { return mode.second; })) continue;
    unmet.push_back(fmt::format("'{}' ({})", *limit.measurement, limit.source));
  }
  if (unmet.empty()) return std::nullopt;
  return Result{
      {"Limits"}, Status::kBlocked, "no test gave a figure for " + join_at_most(unmet, 8)};
}

}  // namespace gpuqual
