// A site's baseline: limits from its good runs. docs/site.md has the format.
#include "core/base/console_marks.hpp"
#include "core/base/text.hpp"
#include "core/base/toml_table.hpp"
#include "core/judge/like_gpus.hpp"
#include "core/judge/site/site.hpp"

namespace gpuqual {
namespace {

std::vector<std::string> parts_of_kind(const std::string& kind) {
  return texts_of(split(lower_case(as_one_line(kind)), ","), trimmed);
}

// Whether `part` is a number between these two texts.
bool is_number_within(std::string_view part, std::string_view before, std::string_view after) {
  if (!part.starts_with(before)) return false;
  part.remove_prefix(before.size());
  return part.ends_with(after) && parse_number(part.substr(0, part.size() - after.size()));
}

// A kind that no GPU can be would leave the GPUs that it was meant for without their limits.
std::string read_kind(const Table& gpu) {
  const std::vector<std::string> parts = parts_of_kind(*gpu.text("kind"));
  if (parts.size() < 2 || !is_number_within(parts[1], "", " cus")) {
    throw gpu.error("kind", "'kind' must begin with a SKU and its CUs, as in \"mi210, 104 CUs\"");
  }
  for (size_t i = 2; i < parts.size(); ++i) {
    const bool is_mode = partitions_in_mode(upper_case(parts[i]), 1) ||
                         is_number_within(parts[i], "nps", "") || parts[i] == "unknown";
    if (is_mode || parts[i] == "virtual function") continue;
    throw gpu.error("kind",
                    "'" + parts[i] + "' is neither a partition mode nor 'virtual function'");
  }
  return join(parts);
}

}  // namespace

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
    const std::string kind = read_kind(gpu);
    if (!baseline.limits_by_kind.emplace(kind, read_limits(tables, "site baseline")).second) {
      throw gpu.error("kind", "this kind of GPU is listed twice");
    }
  }
  return baseline;
}

const SiteLimits& Baseline::limits_of(const Gpu& gpu) const {
  static const SiteLimits kNone;
  const auto found = limits_by_kind.find(join(parts_of_kind(kind_of(gpu))));
  return found == limits_by_kind.end() ? kNone : found->second;
}

}  // namespace gpuqual
