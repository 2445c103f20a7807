// The first steps of the commands that test a node: choosing its checks, its GPUs and a folder.
#pragma once

#include "core/judge/site/site.hpp"
#include "core/model/check_spec.hpp"
#include "core/model/event.hpp"
#include "core/model/run_options.hpp"
#include "monitor/client/monitor_link.hpp"

namespace gpuqual {

std::filesystem::path make_temporary_folder();

RunStarted describe_start(const RunOptions& options, const Site& site);
NodeSeen describe_node(const Inventory& node);

// With the GPUs that the node's memory has and that are gone, which keep their numbers.
Inventory inventory_with_memory(MonitorLink& monitor, const Site& site);

// A driver that blocks even the inventory is a finding about the node, not a usage error.
Inventory inventory_or_reason(MonitorLink& monitor, const Site& site);

// In PCI order; without names, those of the Slurm job or else all. Throws if a name is not that of
// a GPU.
std::vector<Gpu> choose_gpus(const Inventory& node, const std::vector<std::string>& names);

// Asks gpuqual-suites, since the supervisor links no check.
BuildDescription describe_build();

// `filter` holds globs between commas or colons, in any letter case. As in GoogleTest, those after
// a '-' exclude. A suite's name stands for all its checks.
std::vector<CheckSpec> select_checks(std::vector<CheckSpec> checks, Level level,
                                     const std::string& filter);

// The same, but throws std::invalid_argument if a pattern, or all together, select nothing.
std::vector<CheckSpec> require_checks(const std::vector<CheckSpec>& checks, Level level,
                                      const std::string& filter);

}  // namespace gpuqual
