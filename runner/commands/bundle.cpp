// `gpuqual bundle`: the one file to attach to a bug report or an RMA.
#include "runner/bundle/bundle.hpp"

#include <iostream>
#include <limits>
#include <memory>

#include "core/base/text.hpp"
#include "runner/command_line/command.hpp"
#include "runner/supervisor/interrupt.hpp"

namespace gpuqual::cli {
namespace {

Action declare_bundle(CLI::App& command, const Words& /*words*/) {
  const auto request = std::make_shared<bundle::BundleRequest>();
  const auto folder = std::make_shared<std::string>();
  command.add_option("DIR", *folder, "The --out folder of a run, a hunt or a watch")->required();
  add_value(command, "--out", "FILE", "The archive to write, such as bug.tar.gz", [=](Text text) {
    if (text.empty()) throw std::invalid_argument("it needs a name");
    request->out = text;
  })->required();
  command.add_flag("--redact", request->redact,
                   "Replace host names, users, addresses, serials and secrets");
  add_value(command, "--pid", "PID", "Add the stacks of this process and its children",
            [=](Text text) {
              const int64_t pid = parse_count(text).value_or(0);
              if (pid < 1 || pid > std::numeric_limits<pid_t>::max()) {
                throw std::invalid_argument("'" + text + "' is not a process id");
              }
              request->processes.push_back(static_cast<pid_t>(pid));
            })
      ->take_all();
  return [request, folder] {
    catch_interrupts();  // so that no unredacted copy is left behind
    request->folder = *folder;
    bundle::make_bundle(*request, std::cout);
    return 0;
  };
}

}  // namespace

const Command kBundleCommand{
    .name = "bundle",
    .purpose = "Pack a run's evidence for a bug report or an RMA",
    .examples = {"gpuqual bundle results --out rma.tar.gz",
                 "gpuqual bundle results --out bug.tar.gz --redact --pid 4711"},
    .declare = declare_bundle};

}  // namespace gpuqual::cli
