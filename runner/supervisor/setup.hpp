// The first steps of the commands that test a node.
#pragma once

#include "core/model/event.hpp"
#include "monitor/client/monitor_link.hpp"
#include "runner/supervisor/options.hpp"

namespace gpuqual {

std::filesystem::path make_temporary_folder();

RunStarted describe_start(const RunOptions& options);
NodeSeen describe_node(const Inventory& node);

// A driver that blocks even the inventory is a finding about the node, not a usage error.
constexpr const char* kSilentDriver = "the driver does not answer";
Inventory inventory_or_reason(MonitorLink& monitor);

// In PCI order; without names, all. Throws if a name is not that of a GPU.
std::vector<Gpu> choose_gpus(const Inventory& node, const std::vector<std::string>& names);

}  // namespace gpuqual
