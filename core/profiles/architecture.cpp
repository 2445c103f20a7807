#include "core/profiles/architecture.hpp"

#include <algorithm>
#include <cmath>

#include "core/base/toml_table.hpp"

namespace gpuqual {
namespace {

constexpr std::string_view kArchitecturesToml =
#include "architectures.toml.inc"
    ;

constexpr Bounds kCounts{1, 1e5};

std::map<std::string, int> counts_in(const Table& target, const std::string& key,
                                     const std::vector<std::string>& names) {
  std::map<std::string, int> counts;
  if (const std::optional<Table> table = target.table(key)) {
    table->allow_only(names);
    for (const std::string& name : table->keys()) counts[name] = *table->integer(name, kCounts);
  }
  return counts;
}

Architecture read_architecture(const Table& table) {
  const std::vector<std::string> types = {"fp64", "fp32", "fp16", "bf16", "int8", "fp8"};
  const std::vector<std::string> choices = {"none", "at-boot", "by-process-but-not-in-guests",
                                            "by-process"};
  const std::string xnack = table.choice("xnack", choices).value_or("none");
  std::map<std::string, int> burn = counts_in(table, "burn_rounds", {"vector", "matrix"});
  Architecture known{
      .vector_rates = counts_in(table, "vector_rates", types),
      .matrix_rates = counts_in(table, "matrix_rates", types),
      .fp64_rate_with_profile = table.integer("fp64_rate_with_profile", kCounts),
      .matrix_generation = table.integer("matrix_generation", kCounts).value_or(0),
      .burn_vector_rounds = burn.at("vector"),
      .burn_matrix_rounds = burn["matrix"],
      .memory_transfers_per_clock = table.integer("memory_transfers_per_clock", kCounts),
      .copy_engine_gbs = table.number("copy_engine_gbs", {1, HUGE_VAL}),
      .xnack = static_cast<XnackChoice>(std::ranges::find(choices, xnack) - choices.begin()),
      .float_atomic_bits = table.integers("float_atomic_bits", kCounts)};
  if (const std::optional<Table> shares = table.table("matrix_shares")) {
    known.matrix_shares = {shares->number("fail", {0, 1}).value(),
                           shares->number("warn", {0, 1}).value()};
  }

  std::vector<std::string> keys = {
      "vector_rates",  "matrix_rates",     "fp64_rate_with_profile",     "matrix_generation",
      "matrix_shares", "burn_rounds",      "memory_transfers_per_clock", "copy_engine_gbs",
      "xnack",         "float_atomic_bits"};
  for (const auto& [key, flag] : {std::pair{"has_infinity_cache", &known.has_infinity_cache},
                                  {"forwards_all_atomics", &known.forwards_all_atomics},
                                  {"counts_ecc", &known.counts_ecc},
                                  {"retires_pages_by_rows", &known.retires_pages_by_rows},
                                  {"has_stepless_clock", &known.has_stepless_clock},
                                  {"has_unrated_xgmi", &known.has_unrated_xgmi},
                                  {"shows_xgmi_link_states", &known.shows_xgmi_link_states}}) {
    *flag = table.flag(key).value_or(false);
    keys.emplace_back(key);
  }
  table.allow_only(keys);
  return known;
}

}  // namespace

const Architecture& architecture_of(const std::string& target) {
  static const Architecture kUnknown;
  static const std::map<std::string, Architecture> kKnown = [] {
    std::map<std::string, Architecture> all;
    const Table file = Table::parse({"architectures.toml", std::string(kArchitecturesToml)});
    for (const std::string& name : file.keys()) all[name] = read_architecture(*file.table(name));
    return all;
  }();
  const auto found = kKnown.find(target);
  return found == kKnown.end() ? kUnknown : found->second;
}

}  // namespace gpuqual
