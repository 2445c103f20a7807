// What was checked, and how: the GPUs, the software and the command.
#include <fmt/format.h>

#include "core/base/text.hpp"
#include "core/judge/identity_text.hpp"
#include "core/judge/power_settings.hpp"
#include "reports/html/run/parts.hpp"

namespace gpuqual::html {
namespace {

std::string listed_pairs(const TextMap& values) {
  return join(texts_of(values, [](auto& name, auto& value) { return name + "=" + value; }));
}

std::string gibibytes(uint64_t bytes) {
  return bytes == 0 ? "unknown" : figure_text(static_cast<double>(bytes) / (1 << 30)) + "\u00a0GiB";
}

std::string gpu_remarks(const Gpu& gpu) {
  std::vector<std::string> remarks;
  if (const std::string card = card_text(gpu); !card.empty()) remarks.push_back(card);
  if (!gpu.compute_partition.empty()) {
    remarks.push_back(fmt::format("partition {} of {}, {}", gpu.partition, gpu.compute_partition,
                                  gpu.memory_partition));
  }
  if (const std::string power = power_settings_text(gpu); !power.empty()) remarks.push_back(power);
  if (gpu.numa_node >= 0) remarks.push_back(fmt::format("NUMA node {}", gpu.numa_node));
  if (gpu.bar_bytes) remarks.push_back("BAR " + gibibytes(*gpu.bar_bytes));
  if (!gpu.hive_id.empty()) remarks.push_back("hive " + gpu.hive_id);
  if (gpu.host_atomics == false) remarks.emplace_back("no atomics to the host");
  if (gpu.virtual_function) remarks.emplace_back("SR-IOV virtual function");
  if (gpu.derived_profile) remarks.emplace_back("limits derived from its architecture");
  return join(remarks, "; ");
}

Html gpu_list(const Run& run) {
  if (run.node.gpus.empty()) return tag("p", "No usable GPU was found.");
  SizeCappedRows rows(100);
  for (const Gpu& gpu : run.node.gpus) {
    rows.add([&] {
      Html cells;
      for (const std::string& text :
           {std::to_string(gpu.index), gpu.pci, gpu.sku == kUnknownSku ? gpu.name : gpu.sku,
            gpu.gfx, std::to_string(gpu.compute_units), gibibytes(gpu.memory_bytes), gpu.unique_id,
            gpu_remarks(gpu)}) {
        cells += cell(prose(clipped(text, 300)));
      }
      return row(cells);
    });
  }
  return {table_of({"GPU", "PCI address", "SKU", "Target", "CUs", "Memory", "Unique id", "Remarks"},
                   rows.items()),
          rows.rest("GPU")};
}

// The longest list of each, since none shrinks.
std::map<int, std::vector<std::string>> retired_pages_by_gpu(const Run& run) {
  std::map<int, std::vector<std::string>> longest;
  for (const Result& result : run.results) {
    const auto pages = result.lists.find("retired_pages");
    if (!result.gpu || pages == result.lists.end()) continue;
    if (pages->second.size() >= longest[*result.gpu].size()) longest[*result.gpu] = pages->second;
  }
  return longest;
}

Html run_facts(const Run& run) {
  SizeCappedRows rows(100);
  const auto add = [&](const std::string& name, const std::string& value) {
    if (value.empty()) return;
    rows.add([&] { return row({heading_cell(name), cell(code(clipped(value, 6000)))}); });
  };
  const RunStarted& start = run.start;
  add("Command", start.command);
  add("gpuqual", start.version);
  add("Seed", std::to_string(start.seed));
  add("Strict", start.strict ? "warnings count as failures" : "");
  if (start.idle_seconds) add("Idle before checks", duration_text(*start.idle_seconds));
  if (start.burn_seconds) add("Burn", duration_text(*start.burn_seconds));
  if (start.config) add("Configuration", start.config->path);
  if (start.baseline) add("Baseline", start.baseline->path);
  for (const auto& [name, value] : describe_host(run.node.host)) add(name, value);
  add("Versions", listed_pairs(run.versions));
  std::map<TextMap, std::vector<int>> by_firmware;
  for (const Gpu& gpu : run.node.gpus) by_firmware[gpu.firmware].push_back(gpu.index);
  for (const auto& [firmware, gpus] : by_firmware) {
    add("Firmware of " + name_gpus(gpus), listed_pairs(firmware));
  }
  for (const auto& [gpu, pages] : retired_pages_by_gpu(run)) {
    add(fmt::format("Retired pages of GPU {}", gpu), join_at_most(pages, 64));
  }
  add("Kernel command line", run.node.kernel_command_line.value_or(""));
  add("amdgpu parameters", listed_pairs(run.node.amdgpu_parameters));
  return {table({}, rows.items()), rows.rest("fact")};
}

}  // namespace

Html node_part(const Run& run) { return {gpu_list(run), tag("br"), run_facts(run), tag("br")}; }

}  // namespace gpuqual::html
