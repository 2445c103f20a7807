#include <utility>

#include "core/base/json.hpp"
#include "core/judge/compare/wording.hpp"
#include "reports/compare/writers.hpp"

namespace gpuqual {
namespace {

Json json_of(RunPart part) {
  const Gpu* gpu = part.run->node.find(part.gpu);
  return {{"host", part.run->start.host},
          {"folder", part.run->folder.string()},
          {"gpu", part.gpu == kWholeNode ? Json() : Json(part.gpu)},
          {"pci", gpu != nullptr ? Json(gpu->pci) : Json()},
          {"serial", gpu != nullptr ? Json(gpu->serial) : Json()}};
}

Json json_of(const RunDigest& run) {
  return {{"host", run.start.host},       {"folder", run.folder.string()},
          {"started", run.start.started}, {"level", run.start.level},
          {"verdict", run.verdict},       {"finished", run.finished}};
}

Json json_of(const Outlier& outlier) {
  Json json = json_of(outlier.where);
  json["check"] = outlier.check->check;
  json["xnack"] = outlier.check->xnack;
  json["kind"] = outlier.kind;
  if (const auto& gap = outlier.gap) {
    json["measurement"] = gap->key->name;
    json["unit"] = gap->key->unit;
    json["better"] = gap->key->better;
    json["value"] = gap->value;
    json["reference"] = gap->reference;
    json["among"] = gap->among > 0 ? Json(gap->among) : Json();
    const bool is_count = outlier.kind == Deviation::kGrown;
    json["behind_percent"] = is_count ? Json() : Json(100 * gap->lag());
    json["margin_percent"] = is_count ? Json() : Json(100 * gap->margin);
  } else {
    json["status"] = outlier.status;
    json["status_before"] = outlier.status_before;
  }
  json["message"] = describe(outlier);
  return json;
}

Json json_of(const NodeProblem& problem) {
  Json json = json_of(problem.where);
  json["kind"] = problem.kind;
  json["message"] = problem.message;
  return json;
}

Json json_of(const OddSetting& odd) {
  Json where = Json::array();
  for (const RunPart& part : odd.where) where.push_back(json_of(part));
  return {{"setting", odd.setting},
          {"value", odd.value},
          {"usual", odd.usual},
          {"usual_count", odd.usual_count},
          {"where", std::move(where)}};
}

Json json_of(const MovedCard& card) {
  Json where = Json::array();
  for (const RunPart& part : card.where) where.push_back(json_of(part));
  return {{"card", card.name}, {"where", std::move(where)}};
}

Json json_of(const SettingChange& change) {
  return {{"setting", change.setting},
          {"before", change.before},
          {"after", change.after},
          {"gpus", change.gpus},
          {"hosts", change.hosts}};
}

Json json_of(const RunPair& pair) {
  return {{"host", pair.after->start.host},
          {"before", pair.before->folder.string()},
          {"after", pair.after->folder.string()}};
}

Json json_of(const Distribution& figure) {
  return {{"check", figure.key->of->check},
          {"xnack", figure.key->of->xnack},
          {"measurement", figure.key->name},
          {"unit", figure.key->unit},
          {"among", figure.among},
          {"count", figure.count},
          {"median", figure.median},
          {"mad_percent", 100 * figure.scatter},
          {"margin_percent", 100 * figure.margin},
          {"worst", figure.worst},
          {"outliers", figure.outliers}};
}

// An entry at a time: a sick fleet has too many to hold as one document.
template <class Items>
void write_json_list(const char* name, const Items& items, std::ostream& out) {
  out << ",\n  \"" << name << "\": [";
  const char* separator = "\n    ";
  for (const auto& item : items) out << std::exchange(separator, ",\n    ") << dump(json_of(item));
  out << (items.empty() ? "]" : "\n  ]");
}

}  // namespace

void write_comparison_json(const RunComparison& comparison, std::ostream& out) {
  const auto notice = notice_of(comparison);
  const Json head = {{"schema", kSchema},
                     {"mode", comparison.is_fleet ? "fleet" : "before-after"},
                     {"virtual", notice.has_value()},
                     {"notice", notice},
                     {"found", comparison.found_something()},
                     {"summary", headline_of(comparison)},
                     {"results_compared", comparison.results_compared},
                     {"figures_compared", comparison.figures_compared},
                     {"notes", comparison.notes}};
  const char* separator = "{\n  ";
  for (const auto& field : head.items()) {
    out << std::exchange(separator, ",\n  ") << dump(field.key()) << ": " << dump(field.value());
  }
  write_json_list("outliers", comparison.outliers, out);
  write_json_list("problems", comparison.problems, out);
  write_json_list("odd_settings", comparison.odd_settings, out);
  write_json_list("moved_cards", comparison.moved_cards, out);
  write_json_list("changes", comparison.changes, out);
  write_json_list("improvements", comparison.improvements, out);
  write_json_list("figures", comparison.distributions, out);
  write_json_list("pairs", comparison.pairs, out);
  write_json_list("runs", comparison.runs, out);
  out << "\n}\n";
}

}  // namespace gpuqual
