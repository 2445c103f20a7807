#include "runner/command_line/site_options.hpp"

#include "core/judge/site/site.hpp"
#include "runner/supervisor/selection.hpp"
#include "runner/supervisor/virtual_node.hpp"

namespace gpuqual::cli {
namespace {

void add_deferred(CLI::App& command, const char* name, const char* type, const char* purpose) {
  add_value(command, name, type, purpose, [](Text /*value*/) {});
}

std::optional<std::string> deferred_value(const CLI::App& command, const char* name) {
  const CLI::Option* option = command.get_option_no_throw(name);
  if (option == nullptr || option->results().empty()) return std::nullopt;
  return option->results().back();
}

}  // namespace

void add_config_option(CLI::App& command) {
  add_deferred(command, "--config", "FILE", "The site's profiles and limits, in TOML");
}

void add_site_options(CLI::App& command) {
  add_deferred(command, "--expect", "NODE", "Fail unless the node is this one, such as 4xmi250");
  add_config_option(command);
  add_deferred(command, "--baseline", "FILE", "Fail a GPU that is behind this baseline");
}

void read_site_options(const CLI::App& command, RunOptions& run) {
  run.checks.budget = current_virtual_node() ? Budget::kSmall : Budget::kFull;
  run.checks.config = deferred_value(command, "--config");
  run.checks.baseline = deferred_value(command, "--baseline");
  adopt_site(run.checks);
  run.strict = run.strict || (site().config && site().config->strict);
  try {
    if (const auto node = deferred_value(command, "--expect")) run.expect = NodeName::parse(*node);
  } catch (const std::invalid_argument& error) {
    throw std::invalid_argument(std::string("--expect: ") + error.what());
  }
}

void check_site_options(const CLI::App& command) {
  RunOptions unused;
  read_site_options(command, unused);
  if (site().config || site().baseline) site().require_known_figures(describe_build().checks);
}

}  // namespace gpuqual::cli
