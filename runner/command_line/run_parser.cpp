#include "runner/command_line/run_parser.hpp"

#include "core/base/text.hpp"
#include "runner/command_line/unknown_words.hpp"
#include "runner/command_line/virtual_options.hpp"
#include "runner/supervisor/setup.hpp"

namespace gpuqual::cli {

void add_run_option(CLI::App& command, const RunOption& option, RunOptions& run) {
  if (option.value.empty()) {
    command.add_flag_callback(
        option.name, [&] { option.take(run, ""); }, option.purpose);
  } else {
    CLI::Option* added = add_value(command, option.name, option.value, option.purpose,
                                   [&](Text text) { option.take(run, text); });
    if (option.may_repeat) added->take_all();
  }
}

void add_run_options(CLI::App& command, Words words, RunOptions& run) {
  std::erase(words, kEnteredFlag);
  run.checks.seed = fresh_seed();
  run.command = "gpuqual " + shell_command(words);
  for (const RunOption& option : run_option_table()) add_run_option(command, option, run);
}

Site read_site(RunOptions& run, Site fallback) {
  run.checks.budget = current_virtual_node() ? Budget::kSmall : Budget::kFull;
  Site site = load_site(run, std::move(fallback));
  try {
    if (run.expect) NodeName::parse(*run.expect, site.profiles());
  } catch (const std::invalid_argument& error) {
    throw std::invalid_argument(std::string("--expect: ") + error.what());
  }
  return site;
}

Site read_and_check_site(RunOptions run) {
  Site site = read_site(run);
  if (site.config || site.baseline) site.require_known_figures(describe_build().checks);
  return site;
}

PassedOptions parse_passed_options(const Words& options) {
  PassedOptions passed;
  CLI::App parser;
  parser.set_help_flag();
  add_run_options(parser, options, passed.run);
  const VirtualOptions node(parser, options);
  try {
    parser.parse(Words(options.rbegin(), options.rend()));
  } catch (const CLI::ExtrasError&) {
    throw std::invalid_argument("in the options after --: " + describe_unexpected(parser));
  } catch (const CLI::ParseError& error) {
    throw std::invalid_argument(std::string("in the options after --: ") + error.what());
  }
  for (const CLI::Option* option : parser.get_options()) {
    for (Text value : option->results()) passed.given.emplace_back(option->get_name(), value);
  }
  return passed;
}

}  // namespace gpuqual::cli
