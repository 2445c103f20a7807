// A site's baseline: limits from its good runs. docs/site.md has the format.
#pragma once

#include "core/judge/site/site_limit.hpp"
#include "core/model/event.hpp"

namespace gpuqual {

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

}  // namespace gpuqual
