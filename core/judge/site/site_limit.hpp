// A limit from a site's configuration or baseline, and the figures that it is for.
#pragma once

#include "core/model/check_spec.hpp"

namespace gpuqual {

class Table;

struct SiteLimit {
  // What is empty or absent narrows nothing.
  std::vector<std::string> skus;
  std::optional<std::string> partition;
  std::optional<std::string> check;        // a name, a suite or a glob
  std::optional<std::string> measurement;  // a name or a glob
  std::optional<Xnack> xnack;

  std::optional<double> floor;
  std::optional<double> ceiling;
  std::optional<double> sibling_share;
  std::optional<std::string> unit;  // that the figure must have

  std::string source;  // "site baseline /etc/gpuqual/baseline.toml:12"
  std::string check_place;
  std::string measurement_place;

  bool covers(const Gpu& gpu, const Case& which) const;
  bool names(const std::string& figure) const;
  // Whether this check declares a figure that the limit could be for.
  bool fits(const CheckSpec& spec) const;
};

using SiteLimits = std::vector<SiteLimit>;
using LimitField = std::optional<double> SiteLimit::*;

// `origin` says what kind of file they are in. Throws if two set the same thing.
SiteLimits read_limits(const std::vector<Table>& tables, const std::string& origin);

// Of the limits that set `field` for this figure the narrowest, and of those the last. Or null.
const SiteLimit* find_limit(const SiteLimits& limits, LimitField field, const Gpu& gpu,
                            const Case& which, const std::string& figure);

// Throws if the limit names a check or a measurement that `checks` do not have.
void require_known_figure(const SiteLimit& limit, const std::vector<CheckSpec>& checks);

}  // namespace gpuqual
