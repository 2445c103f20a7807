// A baseline as TOML that people can read and edit.
#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "core/base/json.hpp"
#include "core/base/text.hpp"
#include "core/judge/site/site.hpp"
#include "reports/formats.hpp"

namespace gpuqual {
namespace {

// A JSON string is a TOML string.
std::string toml_string(const std::string& text) { return dump(Json(printable(text))); }

std::string comment(std::string text) {
  std::replace(text.begin(), text.end(), '\n', ' ');
  return "# " + printable(text) + '\n';
}

std::string provenance(const std::vector<RunDigest>& runs) {
  std::set<std::string> hosts;
  std::set<std::string> days;
  std::map<std::string, std::set<std::string>> versions;
  for (const RunDigest& run : runs) {
    hosts.insert(run.start.host);
    days.insert(run.start.started.substr(0, run.start.started.find('T')));
    versions["gpuqual"].insert(run.start.version);
    for (const auto& [name, version] : run.versions) versions[name].insert(version);
  }
  const std::string when = *days.begin() + (days.size() > 1 ? " to " + *days.rbegin() : "");
  std::string text = comment(fmt::format("From {} of {} on {}.", counted(runs.size(), "run"), when,
                                         join_at_most({hosts.begin(), hosts.end()}, 4)));
  for (const auto& [name, seen] : versions) {
    text += comment(fmt::format("  {} {}", name, join_at_most({seen.begin(), seen.end()}, 4)));
  }
  return text;
}

std::string limit_line(const DerivedLimit& limit) {
  const FigureKey& figure = *limit.figure;
  std::vector<std::string> fields = {"check = " + toml_string(figure.of->check),
                                     "measurement = " + toml_string(figure.name)};
  if (figure.of->xnack) fields.push_back("xnack = " + toml_string(to_string(*figure.of->xnack)));
  fields.push_back(fmt::format(
      "{} = {:.5g}", figure.better == Better::kHigher ? "floor" : "ceiling", limit.limit));
  if (!figure.unit.empty()) fields.push_back("unit = " + toml_string(figure.unit));
  fields.push_back("source = " +
                   toml_string(fmt::format("{:.0f}% behind {:.5g}, the median of {}",
                                           100 * limit.margin, limit.median, limit.values)));
  return "  { " + join(fields) + " },\n";
}

}  // namespace

std::string baseline_text(const Derivation& derivation, const std::vector<RunDigest>& runs) {
  const bool rehearsal = runs.at(0).is_virtual();
  std::string text = comment("Limits for `gpuqual run --baseline`. Any may be changed or deleted.");
  if (rehearsal) text += comment("REHEARSAL: the figures are a virtual node's, and only for one.");
  text += provenance(runs);
  text += fmt::format("format = \"{}\"\nversion = {}\nrehearsal = {}\n", kBaselineFormat,
                      kBaselineVersion, rehearsal);
  for (const KindLimits& kind : derivation.kinds) {
    text += fmt::format("\n[[gpu]]\nkind = {}\nlimits = [\n", toml_string(kind.kind));
    for (const DerivedLimit& limit : kind.limits) text += limit_line(limit);
    text += "]\n";
    for (const std::string& figure : kind.left_out) text += comment("Left out: " + figure);
  }
  return text;
}

}  // namespace gpuqual
