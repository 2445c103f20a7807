// The configuration and the baseline that a site gives a command. docs/site.md has their formats.
#pragma once

#include "core/judge/acceptance/terms.hpp"
#include "core/judge/site/figure_rule.hpp"
#include "core/judge/site/site_limit.hpp"
#include "core/model/event.hpp"
#include "core/model/run_options.hpp"
#include "core/profiles/profile.hpp"

namespace gpuqual {

// Power settings that the site has chosen, and that are therefore no finding.
struct IntendedPower {
  std::vector<std::string> skus;  // none: all
  std::optional<int> cap_watts;
  std::optional<std::string> level;
};

struct Config {
  TextFile file;
  Profiles profiles;  // all, the built-in ones included

  SiteLimits limits;
  std::optional<double> burn_seconds;
  bool strict = false;
  std::optional<AcceptanceTerms> acceptance;
  std::vector<IntendedPower> power;
  std::vector<std::string> ignored_processes;
  std::vector<FigureRule> figures;

  static Config parse(const TextFile& file);
};

constexpr const char* kBaselineFormat = "gpuqual-baseline";
constexpr int kBaselineVersion = 1;

struct Baseline {
  TextFile file;
  bool from_rehearsals = false;
  std::map<std::string, SiteLimits> limits_by_kind;  // as kind_of() names it, in lower case

  static Baseline parse(const TextFile& file);

  // Empty if it does not cover this kind of GPU.
  const SiteLimits& limits_of(const Gpu& gpu) const;
};

struct Site {
  std::optional<Config> config;
  std::optional<Baseline> baseline;

  static Site parse(const std::optional<TextFile>& config, const std::optional<TextFile>& baseline);
  std::optional<TextFile> config_file() const;
  std::optional<TextFile> baseline_file() const;

  const Profiles& profiles() const { return config ? config->profiles : built_in_profiles(); }

  // Each is null if there is none for this figure.
  const SiteLimit* configured(LimitField field, const Gpu& gpu, const Case& which,
                              const std::string& figure) const;
  // The configuration's or the baseline's, whichever is harder to meet.
  const SiteLimit* tightest(LimitField field, const Gpu& gpu, const Case& which,
                            const std::string& figure) const;

  // Throws if a limit names a check or a measurement that `checks` do not have.
  void require_known_figures(const std::vector<CheckSpec>& checks) const;
};

// Reads the files that `options` name, in place of those of `fallback`, and completes `options`
// from them. Throws for a baseline that is from the other kind of node, real or virtual.
Site load_site(RunOptions& options, Site fallback = {});

}  // namespace gpuqual
