// `gpuqual info`: the node as gpuqual sees it.
#include <fmt/format.h>

#include "core/base/json.hpp"
#include "core/base/text.hpp"
#include "core/judge/identity_text.hpp"
#include "core/judge/power_settings.hpp"
#include "core/node/facts.hpp"
#include "core/node/identity.hpp"
#include "core/profiles/architecture.hpp"
#include "monitor/client/monitor_link.hpp"
#include "monitor/client/power_reading.hpp"
#include "reports/formats.hpp"
#include "runner/command_line/run_parser.hpp"
#include "runner/command_line/virtual_options.hpp"
#include "runner/supervisor/setup.hpp"
#include "runner/supervisor/virtual_node.hpp"

namespace gpuqual::cli {
namespace {

template <class Map>
std::string pairs_text(const Map& pairs) {
  const auto parts = texts_of(pairs, [&](const auto& name, const auto& value) {
    return fmt::format("{} {}", name, value);
  });
  return parts.empty() ? "none" : join(parts);
}

// A sensor that fails must not hide the inventory.
Json sample_or_error(MonitorLink& monitor, const Gpu& gpu) {
  try {
    return monitor.sample(gpu);
  } catch (const MonitorError& error) {
    return {{"error", error.what()}};
  }
}

TextMap sensor_versions(MonitorLink& monitor, const Gpu& gpu) {
  try {
    return monitor.call(gpu.index, request::ReadVersions());
  } catch (const MonitorError&) {
    return {};  // the readings say why
  }
}

std::vector<GpuProcess> processes_on(MonitorLink& monitor, const Gpu& gpu) try {
  return gpu.is_amd() ? read_amd_processes(gpu) : monitor.call(gpu.index, request::ListProcesses());
} catch (const MonitorError&) {
  return {};  // the line of the sensors has the error
}

std::string sensors_text(const Json& reading) {
  if (reading.contains("error")) return "unread: " + reading["error"].get<std::string>();
  const Sample sample = reading;
  TextMap shown;
  for (const auto& [name, value] : sample.sensors) shown[name] = fmt::format("{:g}", value);
  if (sample.sleep_state) shown["sleep_state"] = to_string(*sample.sleep_state);
  return pairs_text(shown);
}

std::string gpu_text(const Gpu& gpu, const Inventory& node, const Facts& facts,
                     const Json& reading) {
  std::string text = fmt::format("GPU {}  {}  {}  {}  {} CUs  {} MHz  {:.1f} GiB  {}\n", gpu.index,
                                 gpu.pci, gpu.sku, gpu.gfx, gpu.compute_units, gpu.max_clock_mhz,
                                 static_cast<double>(gpu.memory_bytes) / (1 << 30), gpu.name);
  const auto add = [&](const std::string& name, const std::string& value) {
    text += fmt::format("  {:<9} {}\n", name, value);
  };
  if (gpu.hip_index) add("known as", runtime_names(gpu));
  for (const auto& [name, value] : facts) add(name, value);
  if (!is_first_listed(gpu, node.gpus)) return text;
  if (const std::string card = card_text(gpu); !card.empty()) add("card", card);
  add("XNACK", why_no_xnack(gpu, node).value_or("on or off, for each process"));
  add("firmware", pairs_text(gpu.firmware));
  if (const std::string power = power_settings_text(gpu); !power.empty()) add("settings", power);
  add("sensors", sensors_text(reading));
  return text;
}

int show_node(const Site& site, SensorChoice sensors, bool json) {
  MonitorLink monitor(sensors);
  Inventory node = inventory_with_memory(monitor, site);
  if (!node.gpus.empty()) monitor.require_chosen_sensors();
  read_power_settings(node.gpus, monitor);
  if (!node.gpus.empty()) node.versions.merge(sensor_versions(monitor, node.gpus.front()));
  const auto virtual_node = current_virtual_node();
  Json report = node;
  report["virtual"] = virtual_node.has_value();
  std::string text;
  if (virtual_node) {
    report["notice"] = rehearsal_notice(virtual_node->name);
    text = rehearsal_notice(virtual_node->name) + '\n';
  }
  for (size_t i = 0; i < node.gpus.size(); ++i) {
    const Json& reading = report["gpus"][i]["sample"] = sample_or_error(monitor, node.gpus[i]);
    const Facts facts = facts_of(node.gpus[i], node, site.profiles());
    text += gpu_text(node.gpus[i], node, facts, reading);
    const std::vector<GpuProcess> processes = processes_on(monitor, node.gpus[i]);
    for (const GpuProcess& process : processes) text += "  process   " + describe(process) + '\n';
    report["gpus"][i]["processes"] = processes;
    report["gpus"][i]["facts"] = TextMap(facts.begin(), facts.end());
  }
  for (const AbsentGpu& gpu : node.absent) text += gpu.describe() + '\n';
  for (const Gpu& gpu : node.unsupported) text += describe_unsupported(gpu) + '\n';
  if (node.why_no_gpus && !node.has_only_unsupported())
    text += fmt::format("No GPU: {}\n", *node.why_no_gpus);
  const HostFacts host = read_host_facts();
  report["host_facts"] = host;
  for (const auto& [name, value] : describe_host(host))
    text += fmt::format("{}: {}\n", name, value);
  text += fmt::format("Versions: {}\n", pairs_text(node.versions));
  fmt::print("{}", json ? dump(report, 2) + '\n' : printable(text));
  if (node.has_only_unsupported()) return exit_code(Verdict::kInconclusive);
  return node.gpus.empty() ? exit_code(Verdict::kFail) : 0;
}

Action declare_info(CLI::App& command, const Words& words) {
  const auto json = std::make_shared<bool>();
  command.add_flag("--json", *json, "As JSON");
  const auto options = std::make_shared<RunOptions>();
  add_run_option(command, *find_run_option("--config"), *options);
  add_run_option(command, *find_run_option("--sensors"), *options);
  return [options, json, node = std::make_shared<VirtualOptions>(command, words)] {
    node->enter_if_asked();
    return show_node(read_and_check_site(*options), options->sensors, *json);
  };
}

}  // namespace

const Command kInfoCommand{.name = "info",
                           .purpose = "Show the node as gpuqual sees it",
                           .examples = {"gpuqual info", "gpuqual info --json --virtual 4xmi250"},
                           .declare = declare_info};

}  // namespace gpuqual::cli
