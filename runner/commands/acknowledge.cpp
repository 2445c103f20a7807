// `gpuqual acknowledge`: accepts the node as it is now, with its GPUs and the errors on record.
#include <fmt/format.h>

#include <algorithm>
#include <filesystem>

#include "core/base/json.hpp"
#include "core/base/text.hpp"
#include "core/model/event.hpp"
#include "monitor/client/monitor_link.hpp"
#include "runner/command_line/command.hpp"
#include "runner/supervisor/memory_watch.hpp"
#include "runner/supervisor/virtual_node.hpp"

namespace gpuqual::cli {
namespace {

CountsByDevice read_all_counters(const Inventory& node, MonitorLink& monitor) {
  CountsByDevice counts;
  for (const Gpu& gpu : node.gpus) {
    if (is_first_listed(gpu, node.gpus))
      counts[gpu.device_pci()] = monitor.call(gpu.index, request::ReadCounters());
  }
  return counts;
}

// Returns what became of a damaged file, if there was one.
std::string set_aside_if_damaged(const MemoryFile& file) try {
  file.read();
  return "";
} catch (const DamagedMemory&) {
  const std::string kept = file.path().string() + ".damaged";
  std::filesystem::rename(file.path(), kept);
  return fmt::format("The node's memory was damaged, and is kept as {}.\n", kept);
}

std::string what_is_accepted(const NodeMemory& memory) {
  std::string text;
  const auto add = [&](const Incident& incident) {
    const Finding& finding = incident.finding;
    text += fmt::format("Accepted {}{}: {}\n", finding.kind,
                        finding.pci ? " at " + *finding.pci : "", finding.message);
  };
  for (const KnownDevice& device : memory.devices) {
    if (device.is_gone) text += fmt::format("Accepted that the GPU at {} is gone.\n", device.pci);
    std::ranges::for_each(device.incidents, add);
  }
  std::ranges::for_each(memory.incidents, add);
  return text;
}

int acknowledge_node() {
  MonitorLink monitor;
  const Inventory node = monitor.inventory(built_in_profiles());
  // Without its driver a node would be remembered as one that has no GPUs.
  if (node.why_no_gpus) throw std::runtime_error("there is no GPU to accept: " + *node.why_no_gpus);
  const CountsByDevice counts = read_all_counters(node, monitor);

  const MemoryFile file = memory_file_here();
  const auto virtual_node = current_virtual_node();
  std::string text = virtual_node ? rehearsal_notice(virtual_node->name) + '\n' : "";
  text += set_aside_if_damaged(file);
  file.update([&](NodeMemory& memory) {
    const std::optional<std::string> why_unknown = take_a_look(memory, node, counts);
    text += what_is_accepted(memory);
    if (why_unknown) text += fmt::format("Not all was seen: {}.\n", *why_unknown);
    memory.acknowledge();
    text += fmt::format("The node is remembered with {} in {}.\n",
                        counted(memory.devices.size(), "GPU device"), file.path().string());
  });
  for (const AbsentGpu& gpu : node.absent) {
    if (!gpu.withheld) text += fmt::format("{}, so runs will still fail.\n", gpu.describe());
  }
  fmt::print("{}", printable(text));
  return 0;
}

Action declare_acknowledge(CLI::App& /*command*/, const Words& /*words*/) {
  return acknowledge_node;
}

}  // namespace

const Command kAcknowledgeCommand{
    .name = "acknowledge",
    .purpose = "Accept the node as it is now: its GPUs, and the errors on record",
    .examples = {"sudo gpuqual acknowledge"},
    .declare = declare_acknowledge};

}  // namespace gpuqual::cli
