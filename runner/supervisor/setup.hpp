// The first steps of the commands that test a node.
#pragma once

#include "core/judge/site/site.hpp"
#include "core/model/event.hpp"
#include "core/model/run_options.hpp"
#include "monitor/client/monitor_link.hpp"

namespace gpuqual {

std::filesystem::path make_temporary_folder();

RunStarted describe_start(const RunOptions& options, const Site& site);
NodeSeen describe_node(const Inventory& node);

// A driver that blocks even the inventory is a finding about the node, not a usage error.
Inventory inventory_or_reason(MonitorLink& monitor, const Site& site);

// In PCI order; without names, all. Throws if a name is not that of a GPU.
std::vector<Gpu> choose_gpus(const Inventory& node, const std::vector<std::string>& names);

}  // namespace gpuqual
