#include "runner/command_line/passed_options.hpp"

namespace gpuqual::cli {

PassedOptions::PassedOptions(const Words& options) {
  const auto run = std::find_if(commands().begin(), commands().end(), [](const Command& command) {
    return std::string_view(command.name) == "run";
  });
  parser_.set_help_flag();
  owner_of_the_values_ = run->declare(parser_, options);
  try {
    parser_.parse(Words(options.rbegin(), options.rend()));
  } catch (const CLI::ParseError& error) {
    throw std::invalid_argument(std::string("in the options after --: ") + error.what());
  }
}

}  // namespace gpuqual::cli
