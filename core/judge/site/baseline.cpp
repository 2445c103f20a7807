// A site's baseline: limits from its good runs. docs/site.md has the format.
#include "core/base/text.hpp"
#include "core/base/toml_table.hpp"
#include "core/judge/like_gpus.hpp"
#include "core/judge/site/site.hpp"

namespace gpuqual {

Baseline Baseline::parse(const TextFile& file) {
  const Table top = Table::parse(file);
  if (lower_case(top.text("format").value_or("")) != kBaselineFormat) {
    throw top.error("format", "this is not a baseline, which `gpuqual baseline` makes");
  }
  top.require_version_up_to(kBaselineVersion);
  top.allow_only({"format", "version", "rehearsal", "gpu"});
  top.require({"version", "rehearsal", "gpu"});

  Baseline baseline{.file = file, .from_rehearsals = *top.flag("rehearsal")};
  for (const Table& gpu : top.tables("gpu")) {
    gpu.allow_only({"kind", "limits"});
    gpu.require({"kind", "limits"});
    const std::vector<Table> tables = gpu.tables("limits");
    for (const Table& limit : tables) {
      limit.allow_only({"check", "measurement", "xnack", "floor", "ceiling", "unit", "source"});
    }
    const std::string kind = lower_case(*gpu.text("kind"));
    if (!baseline.limits_by_kind.emplace(kind, read_limits(tables, "site baseline")).second) {
      throw gpu.error("kind", "this kind of GPU is listed twice");
    }
  }
  return baseline;
}

const SiteLimits& Baseline::limits_of(const Gpu& gpu) const {
  static const SiteLimits kNone;
  const auto found = limits_by_kind.find(lower_case(kind_of(gpu)));
  return found == limits_by_kind.end() ? kNone : found->second;
}

}  // namespace gpuqual
