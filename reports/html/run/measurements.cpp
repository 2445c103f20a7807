// Each figure against its limit and against the same figure on like GPUs.
#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <functional>
#include <set>

#include "core/base/statistics.hpp"
#include "core/base/text.hpp"
#include "core/judge/like_gpus.hpp"
#include "reports/html/run/parts.hpp"

namespace gpuqual::html {
namespace {

// One figure in one mode, on GPUs of one kind.
struct Siblings {
  std::vector<Measured> members;

  const Measured& worst() const {
    return *std::ranges::min_element(
        members, [](const Measured& a, const Measured& b) { return a.is_worse_than(b); });
  }

  std::vector<double> values() const {
    return list_of<double>(members, [&](const Measured& member) { return member.figure->value; });
  }

  std::set<double> limits() const {
    std::set<double> all;
    for (const Measured& member : members) {
      if (member.figure->floor) all.insert(*member.figure->floor);
      if (member.figure->ceiling) all.insert(*member.figure->ceiling);
    }
    return all;
  }
};

std::vector<Siblings> group_siblings(const Run& run, const std::vector<Measured>& figures) {
  std::map<std::tuple<std::string, std::string, std::string, std::optional<Xnack>,
                      std::optional<Condition>>,
           Siblings>
      groups;
  for (const Measured& measured : figures) {
    if (measured.figure->link) continue;
    const Result& result = *measured.result;
    const Gpu* gpu = result.gpu ? run.node.find(*result.gpu) : nullptr;
    const std::string kind = gpu != nullptr ? kind_of(*gpu) : "";
    groups[{result.check, measured.figure->name, kind, result.xnack, result.condition}]
        .members.push_back(measured);
  }
  return values_of(groups);
}

// Shown under the pointer. Of many GPUs, the worst.
std::string each_sibling(Siblings group) {
  std::sort(group.members.begin(), group.members.end(), std::mem_fn(&Measured::is_worse_than));
  const auto figures = texts_of(group.members, [](const Measured& member) {
    return fmt::format("{}: {}", place_of({.gpu = member.result->gpu}),
                       figure_text(member.figure->value));
  });
  return join_at_most(figures, kGpusAcross);
}

// From zero, so that a distance on it is a share of the figure.
Html sibling_plot(const Siblings& group) {
  constexpr double kWidth = 220;
  const std::vector<double> values = group.values();
  const std::set<double> limits = group.limits();
  const double top =
      std::max({*std::ranges::max_element(values), limits.empty() ? 0 : *limits.rbegin(), 1e-300});
  const auto x = [&](double value) {
    return std::lround(5 + (kWidth - 20) * std::clamp(value / top, 0.0, 1.0));
  };
  Html shapes = stroked(fmt::format("M5 8H{}", kWidth), kRuleInk);
  const Measurement& worst = *group.worst().figure;
  const char* outside = look_of(Status::kFail).paper;
  if (worst.floor) shapes += stroked(fmt::format("M5 8H{}", x(*worst.floor)), outside, 10);
  if (worst.ceiling) {
    shapes += stroked(fmt::format("M{} 8H{}", x(*worst.ceiling), kWidth), outside, 10);
  }
  std::string bars;
  for (const double limit : limits) bars += fmt::format("M{} 0v16", x(limit));
  if (!bars.empty()) shapes += stroked(bars, kInk, 1.5);

  std::map<Status, std::set<long>> dots;
  for (const Measured& member : group.members)
    dots[member.figure->status].insert(x(member.figure->value));
  for (const auto& [status, places] : dots) {
    const bool fine = status == Status::kPass;
    std::string path;
    for (const long at : places) {
      path += fine ? fmt::format("M{} 8h0", at) : fmt::format("M{} 4l8 8m0-8l-8 8", at - 4);
    }
    shapes +=
        tag("g", {{"stroke-linecap", "round"}}, stroked(path, look_of(status).ink, fine ? 7 : 2.2));
  }
  return tag("svg", {{"width", kWidth}, {"height", "16"}, {"role", "img"}},
             {tag("title", each_sibling(group)), shapes});
}

class FigureTables {
 public:
  void add(const Siblings& group) {
    if (group.worst().figure->better() || group.worst().figure->status != Status::kPass) {
      judged_.add([&] { return judged_row(group); });
    } else {
      recorded_.add([&] { return recorded_row(group); });
    }
  }

  Html markup() const {
    Html part;
    if (!judged_.items().empty()) {
      const Html head = {heading_cell("Figure"),          heading_cell("XNACK"),
                         heading_cell("Worst", "right"),  heading_cell("On"),
                         heading_cell("Median", "right"), heading_cell("Difference", "right"),
                         heading_cell("Limit", "right"),  heading_cell("From zero")};
      part = {explanation("The worst GPU, in its worst round, beside the median of like GPUs. In "
                          "the plot, ● is a GPU, ✕ one that fell short, and | the limit."),
              table(row(head), judged_.items()), judged_.rest("figure"), source_notes()};
    }
    if (!recorded_.items().empty()) {
      const Html head = {heading_cell("Figure"), heading_cell("XNACK"),
                         heading_cell("Lowest", "right"), heading_cell("Median", "right"),
                         heading_cell("Highest", "right")};
      part += {tag("h3", "Recorded with no limit"), table(row(head), recorded_.items()),
               recorded_.rest("figure")};
    }
    return part;
  }

 private:
  static Html name_cells(const Measured& measured) {
    const Result& result = *measured.result;
    return {cell({tag("b", prose(clipped(result.check, 80))), " ",
                  prose(clipped(measured.figure->name, 120)),
                  result.condition ? faint(" " + describe(result.condition)) : Html()}),
            cell(result.xnack ? to_string(*result.xnack) : "")};
  }

  static std::string with_unit(double value, const Measured& measured) {
    return figure_text(value) + " " + clipped(measured.figure->unit, 20);
  }

  static Html recorded_row(const Siblings& group) {
    const Measured& any = group.members.front();
    Html cells = name_cells(any);
    for (const double share : {0.0, 0.5, 1.0}) {
      cells += number_cell(with_unit(quantile(group.values(), share), any));
    }
    return row(cells);
  }

  Html judged_row(const Siblings& group) {
    const Measured& worst = group.worst();
    const Measurement& figure = *worst.figure;
    const double middle = median(group.values());
    const double percent = std::round(1000 * (figure.value / middle - 1)) / 10 + 0.0;
    const bool alone = group.members.size() == 1;
    const Look look = look_of(worst.figure->status);
    const bool fine = worst.figure->status == Status::kPass;
    const std::string value = with_unit(figure.value, worst);
    const Html cells = {
        name_cells(worst),
        number_cell(fine ? value : mark(look, value)),
        cell(worst.result->gpu ? fmt::format("GPU\u00a0{}", *worst.result->gpu) : "node"),
        number_cell(alone ? "" : figure_text(middle)),
        number_cell(alone || !std::isfinite(percent)
                        ? ""
                        : fmt::format("{}{:.4g}%", percent > 0 ? "+" : "", percent)),
        number_cell({limit("≥ ", figure.floor, figure.floor_source),
                     limit(" ≤ ", figure.ceiling, figure.ceiling_source)}),
        tag("td", {{"bgcolor", "#fff"}}, sibling_plot(group))};
    return fine ? row(cells) : tag("tr", {{"bgcolor", look.paper}}, cells);
  }

  Html limit(const char* sign, std::optional<double> value,
             const std::optional<std::string>& source) {
    if (!value) return {};
    Html text = sign + figure_text(*value);
    if (!source) return text;
    auto known = std::ranges::find(sources_, *source);
    if (known == sources_.end()) known = sources_.insert(known, *source);
    return {text, faint(fmt::format(" [{}]", known - sources_.begin() + 1))};
  }

  Html source_notes() const {
    SizeCappedRows notes(50);
    for (size_t i = 0; i < sources_.size(); ++i) {
      notes.add([&] {
        return Html{prose(fmt::format("[{}] {}", i + 1, clipped(sources_[i], 300))), tag("br")};
      });
    }
    return {explanation(notes.items()), notes.rest("source")};
  }

  SizeCappedRows judged_{600};
  SizeCappedRows recorded_{150};
  std::vector<std::string> sources_;
};

}  // namespace

Html measurements_part(const Run& run, const std::vector<Measured>& figures) {
  const std::vector<Siblings> groups = group_siblings(run, figures);
  FigureTables tables;
  for (const Status status : {Status::kFail, Status::kBlocked, Status::kWarn, Status::kPass}) {
    for (const Siblings& group : groups) {
      if (group.worst().figure->status == status) tables.add(group);
    }
  }
  return tables.markup();
}

}  // namespace gpuqual::html
