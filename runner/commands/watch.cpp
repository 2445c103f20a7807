// `gpuqual watch`: records a job, and says whether it hangs or starves.
#include "runner/watch/watch.hpp"

#include <climits>

#include "core/base/text.hpp"
#include "runner/command_line/run_parser.hpp"
#include "runner/command_line/virtual_options.hpp"

namespace gpuqual::cli {
namespace {

int parse_pid_to_watch(const std::string& text) {
  const uint64_t pid = parse_number(text).value_or(0);
  if (pid == 0 || pid > INT_MAX)
    throw std::invalid_argument("'" + text + "' is not a process's number");
  return static_cast<int>(pid);
}

Action declare_watch(CLI::App& command, const Words& words) {
  const auto request = std::make_shared<watch::WatchRequest>();
  Words typed = words;
  std::erase(typed, kEnteredFlag);
  request->run.command = "gpuqual " + shell_command(typed);
  add_value(command, "--pid", "PID", "Watch this process and its children (default: all)",
            [request](Text text) { request->pid = parse_pid_to_watch(text); });
  for (const auto& [name, purpose] :
       {std::pair{"--duration", "Stop after this long, and end a command (default: at its end)"},
        {"--timeout", "A GPU that is stuck for longer has hung (default: 10s)"},
        {"--gpus", "Numbers, ranges or PCI addresses (default: all)"},
        {"--out", "Write the reports here"}}) {
    add_run_option(command, *find_run_option(name), request->run);
    command.get_option(name)->description(purpose);
  }
  add_run_option(command, *find_run_option("--sensors"), request->run);
  return [words, request, node = std::make_shared<VirtualOptions>(command, words)] {
    if (const std::optional<Words> program = words_after_dashes(words)) {
      if (program->empty()) throw std::invalid_argument("no command is given after --");
      if (request->pid) throw std::invalid_argument("give --pid or a command, not both");
      request->command = *program;
    }
    node->enter_if_asked();
    return watch::watch_job(*request);
  };
}

}  // namespace

const Command kWatchCommand{
    .name = "watch",
    .purpose = "Say whether a job hangs or starves: [--pid PID | -- COMMAND...]",
    .examples = {"gpuqual watch --duration 30s", "gpuqual watch --pid 4711 --duration 1m",
                 "gpuqual watch --out flight -- ./train.sh"},
    .declare = declare_watch,
    .takes_program = true};

}  // namespace gpuqual::cli
