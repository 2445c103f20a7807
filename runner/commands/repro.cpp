// `gpuqual repro`: finds the conditions under which something hangs or fails.
#include "core/judge/run.hpp"
#include "runner/command_line/run_parser.hpp"
#include "runner/command_line/virtual_options.hpp"
#include "runner/repro/hunt.hpp"
#include "runner/user_tests/recorded_tests.hpp"

namespace gpuqual::cli {
namespace {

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
  const auto request = std::make_shared<repro::HuntRequest>();
  add_value(command, "--from", "DIR", "Repeat the failures of this run, or this trial of a command",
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
    request->adopt_recorded_command();
    request->validate();
    const RunStarted earlier = request->from ? read_run(*request->from).start : RunStarted();
    if (request->from) adopt_recorded_tests(earlier, *request->from, request->run);
    request->site = read_site(request->run, Site::parse(earlier.config, earlier.baseline));
    return repro::hunt_down(*request);
  };
}

}  // namespace

const Command kReproCommand{
    .name = "repro",
    .purpose = "Find the conditions of a hang: [--from DIR | --filter GLOBS | -- COMMAND...]",
    .examples = {"gpuqual repro --from results", "gpuqual repro --duration 30m -- ./train.sh"},
    .declare = declare_repro,
    .takes_program = true};

}  // namespace gpuqual::cli
