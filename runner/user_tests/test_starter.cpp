#include "runner/user_tests/test_starter.hpp"

#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <cstdlib>
#include <system_error>

#include "core/base/json.hpp"

namespace gpuqual {
namespace {

// A test's process group is killed as it ends, but the server that a fixture starts must live on.
// So that test gets a group of its own, and this process only passes on how it ends.
void leave_process_group() {
  const pid_t test = fork();
  if (test < 0) throw std::system_error(errno, std::generic_category(), "cannot start a process");
  if (test == 0) {
    setpgid(0, 0);
    return die_with_parent();
  }
  int status = 0;
  while (waitpid(test, &status, 0) < 0 && errno == EINTR) continue;
  if (WIFSIGNALED(status)) {
    const rlimit no_core{0, 0};
    setrlimit(RLIMIT_CORE, &no_core);
    kill(getpid(), WTERMSIG(status));
  }
  _exit(WIFEXITED(status) ? WEXITSTATUS(status) : 1);
}

void obey_start_order(const Json& order) {
  const auto folder = order.at("folder").get<std::string>();
  if (!folder.empty()) {
    if (chdir(folder.c_str()) != 0)
      throw std::system_error(errno, std::generic_category(), "cannot enter " + folder);
    setenv("PWD", folder.c_str(), 1);
  }
  for (const auto& [name, value] : order.at("environment").get<Environment>()) {
    if (value) {
      setenv(name.c_str(), value->c_str(), 1);
    } else {
      unsetenv(name.c_str());
    }
  }
  if (order.at("keeps_children").get<bool>()) leave_process_group();
  const auto command = order.at("command").get<std::vector<std::string>>();
  execvp(command.at(0).c_str(), c_strings(command).data());
  throw std::system_error(errno, std::generic_category(), "cannot start " + command[0]);
}

}  // namespace

std::string start_order(const UserTest& test, const Environment& environment) {
  Json order;
  order["command"] = test.command;
  order["folder"] = test.folder;
  order["environment"] = environment;
  order["keeps_children"] = !test.sets_up.empty();
  return dump(order);
}

int become_test() {
  constexpr int kCannotStart = 127;
  die_with_parent();
  LineStream channel(kChannelFd, 16 * LineStream::kLongestLine);
  try {
    obey_start_order(Json::parse(channel.read_line(1min).value_or("")));
  } catch (const std::exception& error) {
    channel.write_line(error.what());
  }
  return kCannotStart;
}

}  // namespace gpuqual
