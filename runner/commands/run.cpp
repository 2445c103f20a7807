// `run` and `repro`, which share their options.
#include "core/judge/run.hpp"

#include "core/base/child.hpp"
#include "core/judge/site/site.hpp"
#include "runner/command_line/site_options.hpp"
#include "runner/command_line/virtual_options.hpp"
#include "runner/commands.hpp"

namespace gpuqual::cli {
namespace {

void add_run_options(CLI::App& command, Words words, RunOptions& run) {
  std::erase(words, kEnteredFlag);
  run.checks.seed = fresh_seed();
  run.command = "gpuqual " + shell_command(words);
  add_value(command, "--level", "LEVEL", "health, quick (default), standard or soak",
            [&](Text text) { run.level = parse_level(text); });
  add_value(command, "--duration", "TIME", "Repeat with fresh seeds for this long, such as 8h",
            [&](Text text) { run.duration = parse_duration(text); });
  add_value(command, "--gpus", "LIST", "Numbers, ranges or PCI addresses (default: all)",
            [&](Text text) { run.checks.gpus = parse_gpu_list(text); });
  add_value(command, "--xnack", "MODE", "on, off or both (default)",
            [&](Text text) { run.modes = parse_modes(text); });
  add_value(command, "--filter", "GLOBS", "Only these checks, such as 'Copy.*,Bandwidth.*,-*.Dot'",
            [&](Text text) { run.filter = text; });
  add_site_options(command);
  add_value(command, "--seed", "N", "Of all inputs (default: a fresh one)",
            [&](Text text) { run.checks.seed = parse_seed(text); });
  add_value(command, "--timeout", "TIME", "A step that takes longer is a hang (default: 30s)",
            [&](Text text) { run.timeout = parse_timeout(text); });
  add_value(command, "--idle", "TIME", "Let the GPU idle this long before each check",
            [&](Text text) { run.checks.idle_seconds = parse_duration(text).count(); });
  add_value(command, "--burn", "TIME", "How long the burn loads the GPUs",
            [&](Text text) { run.checks.burn_seconds = parse_burn(text).count(); });
  add_value(command, "--out", "DIR", "Write the reports here",
            [&](Text text) { run.out = parse_folder(text); });
  command.add_flag("--strict", run.strict, "Turn warnings into failures");
  command.add_flag("--hold", run.hold, "Leave the first hung process alive for a debugger");
  command.add_flag("--allow-power-control", run.checks.allow_power_control,
                   "Also change clocks and power caps, and put them back");
  command.add_flag("--allow-oversubscription", run.checks.allow_oversubscription,
                   "Also use more unified memory than the GPU has");
}

Action declare_run(CLI::App& command, const Words& words) {
  const auto options = std::make_shared<RunOptions>();
  add_run_options(command, words, *options);
  return [&command, options, node = std::make_shared<VirtualOptions>(command, words)] {
    node->enter_if_asked();
    read_site_options(command, *options);
    return run_command(*options);
  };
}

void describe_for_repro(CLI::App& command) {
  for (const auto& [name, purpose] :
       {std::pair{"--duration", "The budget of time (default: 10m)"},
        {"--level", "Only checks up to this level"},
        {"--timeout", "A step, or a command's silence, that lasts longer is a hang (default: 30s)"},
        {"--idle", "The idle gap to try (default: 6s, now and then 32s); 0 for none"},
        {"--out", "Keep repro.json and the evidence of failing trials here"}}) {
    command.get_option(name)->description(purpose);
  }
  command.get_option("--expect")->group("");
}

Action declare_repro(CLI::App& command, const Words& words) {
  const auto request = std::make_shared<repro::Request>();
  add_value(command, "--from", "DIR", "Repeat the failures of this run",
            [request](Text text) { request->from = parse_folder(text); });
  add_run_options(command, words, request->run);
  describe_for_repro(command);
  return [&command, words, request, node = std::make_shared<VirtualOptions>(command, words)] {
    if (const std::optional<Words> program = words_after_dashes(words)) {
      if (program->empty()) throw std::invalid_argument("no command is given after --");
      request->command = *program;
    }
    node->enter_if_asked();
    for (const CLI::Option* option : command.parse_order()) {
      request->given.insert("--" + option->get_lnames().front());
    }
    request->given.erase(kEnteredFlag);
    if (request->from && !current_virtual_node()) {
      if (const auto recorded = repro::recorded_virtual_node(*request->from))
        node->enter(*recorded);
    }
    request->validate();
    if (request->from) use_site_of(read_run(*request->from).start);
    read_site_options(command, request->run);
    return repro_command(*request);
  };
}

const Registration kRun({.place = 10,
                         .name = "run",
                         .purpose = "Qualify this node",
                         .examples = {"gpuqual run --level standard --expect 4xmi250 --out results",
                                      "gpuqual run --filter 'Copy,Bandwidth.*' --gpus 2 --xnack on",
                                      "gpuqual run --virtual 2xmi210 --inject slow-hbm:gpu=1"},
                         .declare = declare_run});

const Registration kRepro(
    {.place = 20,
     .name = "repro",
     .purpose = "Find the conditions of a hang: [--from DIR | --filter GLOBS | -- COMMAND...]",
     .examples = {"gpuqual repro --from results", "gpuqual repro --duration 30m -- ./train.sh"},
     .declare = declare_repro,
     .takes_program = true});

}  // namespace
}  // namespace gpuqual::cli
