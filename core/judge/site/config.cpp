// A site's configuration: its own profiles, limits and defaults. docs/site.md has the format.
#include <algorithm>
#include <set>

#include "core/base/spelling.hpp"
#include "core/base/text.hpp"
#include "core/judge/site/site.hpp"
#include "core/model/run_options.hpp"
#include "core/profiles/profile_table.hpp"

namespace gpuqual {
namespace {

constexpr int kConfigVersion = 1;
constexpr Bounds kBurnSeconds{kShortestBurn.count(), kLongestBurn.count()};
constexpr const char* kConfigOrigin = "site configuration";

void require_new_sku(const std::string& sku, const Table& table) {
  if (!table.has("device_ids") && !table.has("gfx")) {
    throw table.error({}, unknown_name("SKU", sku, texts_of(built_in_profiles(), &Profile::sku)) +
                              " (A new SKU needs " + join(required_profile_keys()) + ".)");
  }
  table.require(required_profile_keys());
  constexpr size_t kLongestSku = 32;
  if (sku.empty() || sku.size() > kLongestSku || sku[0] < 'a' || sku == kUnknownSku ||
      sku.find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789_-") != std::string::npos) {
    throw table.error({},
                      "a SKU's name is a letter and then up to 31 letters, digits, '-' or '_', "
                      "and is not 'unknown'");
  }
}

TextMap sources_of(const Table& table) {
  const std::optional<std::string> reason = table.text("source");
  const auto source = [&](const Table& within, const std::string& key) {
    return std::string(kConfigOrigin) + " " + within.place(key) + (reason ? ", " + *reason : "");
  };
  TextMap sources;
  for (const std::string& key : table.keys()) {
    if (key != "source" && key != "stream_floors") sources[key] = source(table, key);
  }
  if (const std::optional<Table> floors = table.table("stream_floors")) {
    for (const std::string& key : floors->keys()) {
      sources["stream_floors." + key] = source(*floors, key);
    }
  }
  return sources;
}

void read_skus(const Table& skus, Config& config) {
  constexpr size_t kMostSkus = 256;
  if (skus.keys().size() > kMostSkus) {
    throw skus.error({}, "there are more SKUs than the limit of " + std::to_string(kMostSkus));
  }
  std::set<std::string> described;
  for (const std::string& key : skus.keys()) {
    const std::string sku = lower_case(key);
    const Table table = *skus.table(key);
    if (!described.insert(sku).second) throw table.error({}, sku + " is described twice");
    table.allow_only(profile_keys());
    auto profile = std::ranges::find(config.profiles, sku, &Profile::sku);
    if (profile == config.profiles.end()) {
      require_new_sku(sku, table);
      // In front, since of profiles that fit a GPU equally the first is taken.
      profile = config.profiles.insert(config.profiles.begin(), Profile{.sku = sku});
    }
    read_profile(table, *profile);
    if (!profile->source.empty()) profile->source += "; ";
    profile->source += std::string(kConfigOrigin) + " " + table.place();
    if (const auto reason = table.text("source")) profile->source += ", " + *reason;
    profile->site_sources = sources_of(table);
  }
}

void require_known_skus(const Table& limit, const std::vector<std::string>& known) {
  if (limit.has("sku") && limit.texts("sku").empty()) {
    throw limit.error("sku", "'sku' is an empty list; leave it out to mean every SKU");
  }
  for (const std::string& sku : limit.texts("sku")) {
    if (std::ranges::count(known, lower_case(sku)) == 0) {
      throw limit.error("sku", unknown_name("SKU", sku, known));
    }
  }
}

void read_config_limits(const Table& top, Config& config) {
  const std::vector<std::string> skus = texts_of(config.profiles, &Profile::sku);
  const std::vector<Table> tables = top.tables("limit");
  for (const Table& limit : tables) {
    limit.allow_only({"sku", "partition", "check", "measurement", "xnack", "floor", "ceiling",
                      "sibling_share", "unit", "source"});
    require_known_skus(limit, skus);
  }
  config.limits = read_limits(tables, kConfigOrigin);
}

IntendedPower read_intended_power(const Table& table, const Profiles& profiles) {
  constexpr Bounds kWatts{1, 10'000};
  table.allow_only({"sku", "cap_w", "performance_level"});
  require_known_skus(table, texts_of(profiles, &Profile::sku));
  return {texts_of(table.texts("sku"), lower_case), table.integer("cap_w", kWatts),
          table.choice("performance_level",
                       {"auto", "low", "high", "manual", "perf_determinism", "profile_standard",
                        "profile_peak", "profile_min_sclk", "profile_min_mclk"})};
}

}  // namespace

Config Config::parse(const TextFile& file) {
  const Table top = Table::parse(file);
  if (top.has("format") && top.has("gpu")) {
    throw top.error("format", "this is a baseline; give it with --baseline");
  }
  top.require_version_up_to(kConfigVersion);
  top.allow_only({"version", "strict", "sku", "limit", "measurement", "burn", "power",
                  "ignore_processes", "acceptance", "pin", "requirement", "not_covered"});

  Config config{.file = file, .profiles = built_in_profiles()};
  config.strict = top.flag("strict").value_or(false);
  config.ignored_processes = top.texts("ignore_processes");
  if (const std::optional<Table> skus = top.table("sku")) read_skus(*skus, config);
  read_config_limits(top, config);
  for (const Table& figure : top.tables("measurement"))
    config.figures.push_back(read_figure_rule(figure));
  config.acceptance = AcceptanceTerms::read(top, config.profiles);
  for (const Table& power : top.tables("power"))
    config.power.push_back(read_intended_power(power, config.profiles));
  if (const std::optional<Table> burn = top.table("burn")) {
    burn->allow_only({"seconds"});
    config.burn_seconds = burn->number("seconds", kBurnSeconds);
  }
  return config;
}

}  // namespace gpuqual
