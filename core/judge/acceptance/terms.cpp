#include "core/judge/acceptance/terms.hpp"

#include <algorithm>
#include <stdexcept>

#include "core/base/text.hpp"
#include "core/base/toml_table.hpp"
#include "core/judge/acceptance/pins.hpp"
#include "core/judge/site/limit_units.hpp"

namespace gpuqual {
namespace {

Choices read_choices(const Table& table, const std::string& key) {
  const Choices choices = texts_of(table.texts(key), trimmed);
  if (choices.empty() || std::ranges::count(choices, std::string()) > 0) {
    throw table.error(key, "'" + key + "' is empty; leave it out to accept any");
  }
  for (const std::string& choice : choices) {
    if (!is_well_formed_pin(choice)) {
      throw table.error(key, "write a version, a glob, or \">=\" and a version such as 6.3.2");
    }
  }
  return choices;
}

Pins read_pins(const Table& table, const Profiles& profiles) {
  table.allow_only({"node", "kernel", "amdgpu", "rocm", "os", "bios", "firmware", "boot_parameters",
                    "memory_gib", "nics"});
  Pins pins{.memory_gib = table.number("memory_gib", {1, 1e6}),
            .nics = table.integer("nics", {0, 1024})};
  if (table.has("node")) pins.node = read_choices(table, "node");
  for (const std::string& node : pins.node) {
    try {
      NodeName::parse(node, profiles);
    } catch (const std::invalid_argument& error) {
      throw table.error("node", error.what());
    }
  }
  for (const char* key : {"kernel", "amdgpu", "rocm", "os", "bios"}) {
    if (table.has(key)) pins.versions[key] = read_choices(table, key);
  }
  if (table.has("boot_parameters"))
    pins.boot_parameters = split(join(read_choices(table, "boot_parameters"), " "), " ");
  if (const std::optional<Table> firmware = table.table("firmware")) {
    firmware->allow_only({"vbios", "mec", "sdma", "rlc", "smc", "sos", "ta_ras", "ta_xgmi"});
    for (const std::string& part : firmware->keys())
      pins.firmware[part] = read_choices(*firmware, part);
  }
  return pins;
}

void read_requirement(const Table& table, AcceptanceTerms& terms) {
  constexpr Bounds kAnyRequiredFigure{0, 1e12};
  table.allow_only(
      {"name", "check", "measurement", "or_measurement", "xnack", "floor", "ceiling", "unit"});
  table.require({"name", "check"});
  Requirement requirement{.name = *table.text("name"),
                          .check = join(split(join(read_choices(table, "check")), ", ")),
                          .measurement = table.text("measurement"),
                          .or_measurement = table.text("or_measurement"),
                          .floor = table.number("floor", kAnyRequiredFigure),
                          .ceiling = table.number("ceiling", kAnyRequiredFigure),
                          .unit = table.text("unit")};
  if (const auto mode = table.choice("xnack", {"on", "off", "both"}); mode && mode != "both") {
    requirement.xnack = mode == "on" ? Xnack::kOn : Xnack::kOff;
  }
  if (requirement.check.empty()) throw table.error("check", "'check' names no check");
  if (requirement.floor || requirement.ceiling || requirement.or_measurement) {
    table.require({"measurement", "unit"});
  }
  if (requirement.measurement && requirement.floor.has_value() == requirement.ceiling.has_value()) {
    throw table.error("measurement", "a measurement needs either a 'floor' or a 'ceiling'");
  }
  for (const std::string& pattern : split(requirement.check, ", ")) {
    SiteLimit named{.check = pattern,
                    .measurement = requirement.measurement,
                    .floor = requirement.floor,
                    .ceiling = requirement.ceiling,
                    .unit = requirement.unit,
                    .check_place = table.place("check"),
                    .measurement_place = table.place("measurement")};
    terms.named.push_back(named);
    named.measurement = requirement.or_measurement;
    if (named.measurement) terms.named.push_back(named);
  }
  terms.stated.requirements.push_back(requirement);
}

}  // namespace

std::optional<AcceptanceTerms> AcceptanceTerms::read(const Table& top, const Profiles& profiles) {
  AcceptanceTerms terms{.stated = {.title = "The site's requirements"}};
  if (const std::optional<Table> heading = top.table("acceptance")) {
    heading->allow_only({"title", "source"});
    terms.stated.title = heading->text("title").value_or(terms.stated.title);
    terms.stated.source = heading->text("source").value_or("");
  }
  const std::optional<Table> pins = top.table("pin");
  if (pins) terms.pins = read_pins(*pins, profiles);
  for (const Table& requirement : top.tables("requirement")) read_requirement(requirement, terms);
  for (const Table& outside : top.tables("not_covered")) {
    outside.allow_only({"name", "use"});
    outside.require({"name"});
    terms.stated.not_covered.push_back({*outside.text("name"), outside.text("use").value_or("")});
  }
  if ((pins && !pins->keys().empty()) || !terms.named.empty()) return terms;
  if (top.has("acceptance") || top.has("not_covered")) {
    throw top.error("acceptance", "there is nothing to sign off: add a [pin] or a [[requirement]]");
  }
  return std::nullopt;
}

void AcceptanceTerms::require_known(const std::vector<CheckSpec>& checks) const {
  for (const SiteLimit& limit : named) {
    const auto is_named = [&](const CheckSpec& spec) {
      return names_check(*limit.check, spec.name);
    };
    if (!limit.measurement && std::ranges::any_of(checks, is_named)) continue;
    require_known_figure(limit, checks);
    require_right_units({limit}, checks);
  }
}

}  // namespace gpuqual
