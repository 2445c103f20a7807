// `gpuqual limits`: what a run on a node is held to, from the node's name alone.
#include <fmt/format.h>

#include <memory>

#include "core/base/json.hpp"
#include "core/base/spelling.hpp"
#include "core/base/text.hpp"
#include "core/judge/like_gpus.hpp"
#include "core/judge/node_limits.hpp"
#include "runner/command_line/command.hpp"
#include "runner/command_line/run_parser.hpp"
#include "runner/supervisor/setup.hpp"

namespace gpuqual::cli {
namespace {

struct LimitsRequest {
  std::string node;
  std::string compute_mode = "SPX";
  std::string memory_mode = "NPS1";
  RunOptions site_files;
  bool json = false;
};

// There is no node here that could be of the wrong kind for a baseline, so both kinds are taken.
Site read_site_of_any_node(const RunOptions& options) {
  const auto read = [](const std::optional<std::string>& path) {
    return path ? std::optional(read_text_file(*path)) : std::nullopt;
  };
  return Site::parse(read(options.config), read(options.baseline));
}

std::vector<std::string> notes_on_limits(const Profile& profile, const Gpu& gpu, const Site& site) {
  std::vector<std::string> unknown;
  if (profile.clock_mhz == 0) unknown.emplace_back("its highest clock");
  if (!profile.bandwidth_gbs) unknown.emplace_back("its peak bandwidth");
  if (profile.pcie_gbs == 0) unknown.emplace_back("the rates of its links");
  std::vector<std::string> notes;
  if (!unknown.empty()) {
    notes.push_back(
        fmt::format("The profile lacks {}. A run also has the limits that follow from the driver's "
                    "figures for these.",
                    join(unknown)));
  }
  if (site.config && site.config->strict) notes.emplace_back("The site makes every warning fail.");
  if (site.baseline && site.baseline->from_rehearsals) {
    notes.emplace_back("The baseline was made from rehearsals, and only a rehearsal takes it.");
  }
  if (site.baseline && site.baseline->limits_of(gpu).empty()) {
    notes.push_back(fmt::format("The baseline has no limits for '{}'.", kind_of(gpu)));
  }
  notes.emplace_back(
      "A run also judges clocks, power and heat, by the ratings that each GPU gives of itself.");
  return notes;
}

// "< 1003", "> 811.8" or both.
std::string lines_text(std::optional<double> below, std::optional<double> above) {
  std::vector<std::string> lines;
  if (below) lines.push_back("< " + figure_text(*below));
  if (above) lines.push_back("> " + figure_text(*above));
  return lines.empty() ? "-" : join(lines);
}

std::string limits_table(const std::vector<NodeLimit>& limits) {
  constexpr auto kRow = "{:<22} {:<17} {:>9} {:>9}  {:<12} {:<9} {}";
  std::string text =
      fmt::format(kRow, "CHECK", "MEASUREMENT", "FAILS", "WARNS", "UNIT", "SIBLINGS", "WHERE") +
      '\n';
  for (const NodeLimit& limit : limits) {
    std::vector<std::string> where;
    if (limit.path) where.push_back("over " + *limit.path);
    if (limit.xnack) where.push_back(fmt::format("with XNACK {}", to_string(*limit.xnack)));
    text += trimmed(fmt::format(
        kRow, limit.check, limit.name, lines_text(limit.fail_below, limit.fail_above),
        lines_text(limit.warn_below, limit.warn_above), limit.unit.value_or("-"),
        limit.sibling_share ? fmt::format("< {:.3g}%", 100 * *limit.sibling_share) : "-",
        join(where)));
    text += fmt::format("\n    {}\n", limit.source);
  }
  return text;
}

int show_limits(const LimitsRequest& request) {
  const Site site = read_site_of_any_node(request.site_files);
  const NodeName node = NodeName::parse(request.node, site.profiles());
  const Gpu gpu = rated_gpu(node.profile, request.compute_mode, request.memory_mode);
  const std::vector<CheckSpec> checks = describe_build().checks;
  site.require_known_figures(checks);

  const std::string name = fmt::format("{}x{}", node.packages, node.profile.sku);
  const std::vector<NodeLimit> limits = limits_of_node(node, gpu, site, checks);
  const std::vector<std::string> notes = notes_on_limits(node.profile, gpu, site);
  if (request.json) {
    const Json all = {{"node", name}, {"kind", kind_of(gpu)}, {"limits", limits}, {"notes", notes}};
    fmt::print("{}\n", dump(all, 2));
  } else {
    fmt::print("{}", printable(fmt::format("Limits of {} ({})\n\n{}\n{}\n", name, kind_of(gpu),
                                           limits_table(limits), join(notes, "\n"))));
  }
  return 0;
}

void add_mode_option(CLI::App& command, const char* name, const char* purpose,
                     const std::vector<std::string>& modes, std::string& mode) {
  add_value(command, name, lower_case(join(modes, "|")), purpose,
            [modes, &mode](Text text) { mode = modes.at(index_of_name("mode", text, modes)); });
}

Action declare_limits(CLI::App& command, const Words& /*words*/) {
  const auto request = std::make_shared<LimitsRequest>();
  command.add_option("NODE", request->node, "As for --expect, such as 4xmi250")->required();
  add_mode_option(command, "--partition", "The compute mode of its GPUs (default: spx)",
                  {"SPX", "DPX", "TPX", "QPX", "CPX"}, request->compute_mode);
  add_mode_option(command, "--memory-partition",
                  "Their memory mode, for a baseline (default: nps1)",
                  {"NPS1", "NPS2", "NPS4", "NPS8"}, request->memory_mode);
  for (const char* option : {"--config", "--baseline"}) {
    add_run_option(command, *find_run_option(option), request->site_files);
  }
  command.add_flag("--json", request->json, "As JSON");
  return [request] { return show_limits(*request); };
}

}  // namespace

const Command kLimitsCommand{
    .name = "limits",
    .purpose = "Show the limits that a run on a node is held to, with their sources",
    .examples = {"gpuqual limits 4xmi250", "gpuqual limits 8xmi300x --partition cpx --json",
                 "gpuqual limits 8xmi210 --config site.toml"},
    .declare = declare_limits};

}  // namespace gpuqual::cli
