// gpuqual-vnode: creates a virtual node and runs a command on it.
#include <fmt/format.h>

#include <algorithm>
#include <cstdlib>
#include <filesystem>
#include <optional>
#include <stdexcept>

#include "emulator/isa/dispatch.hpp"
#include "emulator/launcher/command.hpp"
#include "emulator/launcher/node_directory.hpp"
#include "emulator/node/clock.hpp"
#include "emulator/node/node.hpp"
#include "emulator/node/text.hpp"
#include "emulator/sysfs/tree.hpp"

namespace gpuqual::vnode {
namespace {

constexpr std::string_view kUsage =
    "Usage: gpuqual-vnode [Nx]SKU [--inject FAULT[:gpu=N,key=value]]...\n"
    "                     [--driver KEY=VALUE]... [--partition MODE] -- COMMAND...\n"
    "       gpuqual-vnode --list-faults";

struct LaunchArguments {
  std::string reply;  // if set, it is printed and nothing is run
  std::optional<std::string> node;
  std::vector<std::string> faults;
  std::vector<std::string> parameters;
  std::string options;  // as GPUQUAL_VIRTUAL_ARGS has them
  char* const* command = nullptr;

  void add(const std::string& option, const std::string& value) {
    const bool is_fault = option == "--inject";
    const std::string setting = option == "--partition" ? "user_partt_mode=" + value : value;
    (is_fault ? faults : parameters).push_back(setting);
    options += fmt::format("{}{}\n{}", options.empty() ? "" : "\n",
                           is_fault ? "--inject" : "--driver", setting);
  }
};

[[noreturn]] void misuse(const std::string& problem) {
  throw std::invalid_argument(fmt::format("{}\n{}", problem, kUsage));
}

LaunchArguments read_arguments(char* const* next) {
  LaunchArguments request;
  while (*next && !request.command) {
    const std::string word = *next++;
    const std::string option = word.substr(0, word.find('='));
    if (word == "--help" || word == "-h") return {.reply = fmt::format("{}\n", kUsage)};
    if (word == "--list-faults") return {.reply = describe_faults()};
    if (word == "--") {
      request.command = next;
    } else if (option == "--inject" || option == "--driver" || option == "--partition") {
      if (option == word && (!*next || *next == std::string_view("--")))
        misuse(word + " needs a value");
      const std::string value = option == word ? *next++ : word.substr(option.size() + 1);
      request.add(option, value);
    } else if (word.starts_with("--") || request.node) {
      misuse(fmt::format("unexpected argument '{}'", word));
    } else {
      request.node = word;
    }
  }
  if (!request.node) misuse("no node is given");
  if (!request.command || !*request.command) misuse("no command is given after --");
  return request;
}

// The libraries are loaded through links in the node's directory, which is how they find it.
void link_libraries(const std::string& directory) {
  const std::string folder =
      std::filesystem::read_symlink("/proc/self/exe").parent_path().parent_path() / "lib";
  for (const char* name : {kPreloadLink, kDriverLink}) {
    if (!std::filesystem::exists(folder + name))
      throw std::runtime_error(folder + name + " is missing");
    std::filesystem::create_symlink(folder + name, directory + name);
  }
}

// Keeps the user's own libraries, but not that of a node around this one.
std::string preload_list(const std::string& directory) {
  std::string list;
  const char* const inherited = std::getenv("LD_PRELOAD");
  for (const std::string& library : split(inherited ? inherited : "", " :")) {
    if (!library.ends_with(kPreloadLink)) list += library + ":";
  }
  return list + directory + kPreloadLink;
}

// Only the interpreter knows its instructions, and a misspelt one would be no fault at all.
void require_known_ops(const NodeConfig& config) {
  for (const Fault& fault : config.faults()) {
    if (fault.kind != FaultKind::kBadOpcode || gives_result(fault.op.data())) continue;
    reject(
        "{}: op is '{}'; it must be an instruction that the virtual GPU has, with a result in a "
        "register, such as {}",
        fault.type().name, fault.op.data(), fault.type().preset_op);
  }
}

// Returns the seconds until the next GPU is due to leave the bus, if one is.
std::optional<double> lose_due_gpus(const Node& node, double node_age) {
  std::optional<double> next;
  for (const Fault& fault : node.config().faults()) {
    if (fault.kind != FaultKind::kLostGpu || node.config().is_off_bus(fault.gpu)) continue;
    if (const double left = fault["seconds"] - node_age; left > 0) {
      next = std::min(left, next.value_or(left));
      continue;
    }
    const int device = node.config().device_of(fault.gpu);
    node.take_off_bus(device);
    remove_device_files(node.directory(), node.config(), device);
    node.log().left_bus(device);
  }
  return next;
}

// Returns the command's wait status.
int run_on_node(const LaunchArguments& request) {
  const NodeConfig config = parse_node(*request.node, request.parameters, request.faults);
  require_known_ops(config);
  const CommandRunner runner;
  const NodeDirectory directory;
  write_tree(directory.path(), config);
  const Node node = Node::create(directory.path(), config);
  link_libraries(directory.path());
  const std::string state = directory.path() + "/state";
  for (const std::string& path : {state, directory.path() + "/shm"}) {
    std::filesystem::create_directory(path);
    std::filesystem::permissions(path, std::filesystem::perms::owner_all);
  }

  setenv("LD_PRELOAD", preload_list(directory.path()).c_str(), 1);
  setenv("GPUQUAL_VIRTUAL_NODE", config.name().c_str(), 1);
  setenv("GPUQUAL_VIRTUAL_ARGS", request.options.c_str(), 1);
  setenv("GPUQUAL_STATE_DIR", state.c_str(), 1);
  const double start = wall_seconds();
  const auto lose_gpus = [&] { return lose_due_gpus(node, wall_seconds() - start); };
  return runner.run(
      request.command, [&] { directory.remove(); }, lose_gpus);
}

}  // namespace
}  // namespace gpuqual::vnode

int main(int /*count*/, char** arguments) try {
  using namespace gpuqual::vnode;
  const LaunchArguments request = read_arguments(arguments + 1);
  if (request.reply.empty()) exit_like(run_on_node(request));
  fmt::print("{}", request.reply);
  return 0;
} catch (const std::exception& error) {
  fmt::print(stderr, "gpuqual-vnode: {}\n", error.what());
  return 2;
}
