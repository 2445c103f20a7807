#include "tests/support/live_node.hpp"

#include <csignal>

#include "core/base/text.hpp"
#include "core/node/sysfs.hpp"
#include "runner/supervisor/threads.hpp"

namespace gpuqual::test {
namespace {

bool has_running_thread(pid_t pid) {
  const std::vector<ThreadState> threads = read_threads(pid);
  return std::any_of(threads.begin(), threads.end(),
                     [](const ThreadState& thread) { return thread.state.starts_with('R'); });
}

}  // namespace

LiveNode::LiveNode(Words arguments) {
  arguments.insert(arguments.begin(), built("gpuqual-vnode"));
  // Ctrl-C misses the process group of a Child, but its channel closes however the test ends.
  arguments.insert(arguments.end(), {"--", "sh", "-c", "env; echo ready; exec cat <&3"});
  keeper_ = std::make_unique<Child>(arguments);
  for (std::string line; line != "ready";) {
    line = keeper_->output().read_line(1min).value();
    const size_t equals = line.find('=');
    if (line.starts_with("LD_PRELOAD=") || line.starts_with("GPUQUAL_")) {
      environment_[line.substr(0, equals)] = line.substr(equals + 1);
    }
  }
}

LiveNode::~LiveNode() {
  kill(keeper_->pid(), SIGTERM);
  keeper_->wait(10s);
}

std::string LiveNode::shell(const std::string& script) const {
  const Outcome outcome = execute({"sh", "-ec", R"(
    set -- /sys/bus/pci/devices/*/pp_dpm_sclk
    gpu=${1%/*}
  )" + script},
                                  environment_);
  if (outcome.code != 0) throw std::runtime_error(script + " failed: " + outcome.output);
  return outcome.output;
}

std::string LiveNode::settings() const {
  return shell(R"(for table; do
    cat "${table%/*}"/power_dpm_force_performance_level "${table%/*}"/hwmon/*/power1_cap
    cat "$table" | sed -n 's/^.: \([0-9]*\)Mhz.*/\1/; $p'
  done)");
}

bool LiveNode::answers() const {
  Child reader({"sh", "-c", "cat /sys/bus/pci/devices/*/power_dpm_force_performance_level"},
               environment_);
  return reader.wait(5s).has_value();
}

Words power_control_run(const std::string& checks) {
  return {"--filter", "PowerControl." + checks, "--allow-power-control", "--xnack", "off"};
}

BackgroundRun::BackgroundRun(const LiveNode& node, Words arguments) : node_(node) {
  arguments.insert(arguments.begin(), {built("gpuqual"), "run", "--out", folder_.path()});
  supervisor_ = std::make_unique<Child>(arguments, node.environment());
  await("the journal",
        [&] { return folder_.read("events.jsonl").find('\n') != std::string::npos; });
}

std::vector<pid_t> BackgroundRun::children(const std::string& program) const {
  std::vector<pid_t> found;
  for (const sysfs::Path& process : list_folder("/proc")) {
    // 412 (gpuqual-monitor) S 409 ...
    const auto fields = split(read_text(process / "stat").value_or(""), " ()");
    if (fields.size() > 3 && fields[3] == std::to_string(supervisor_->pid()) &&
        fields[1].starts_with(program)) {
      found.push_back(std::stoi(fields[0]));
    }
  }
  return found;
}

void BackgroundRun::freeze() const {
  kill(supervisor_->pid(), SIGSTOP);
  await("the supervisor to stop", [&] { return !has_running_thread(supervisor_->pid()); });
}

void BackgroundRun::freeze_with_changed_settings(const std::string& original) {
  await("changed settings", [&] {
    if (supervisor_->wait()) throw std::runtime_error("the run has ended:\n" + finish().output);
    freeze();
    for (const pid_t monitor : children("gpuqual-monitor")) {
      await("the monitor to finish its requests", [&] { return !has_running_thread(monitor); });
    }
    // A supervisor that was stopped while it held the virtual node's lock would block every reader.
    if (node_.answers() && node_.settings() != original) return true;
    signal_supervisor(SIGCONT);
    return false;
  });
}

void BackgroundRun::signal_supervisor(int signal) const {
  kill(supervisor_->pid(), signal);
  kill(supervisor_->pid(), SIGCONT);
}

void BackgroundRun::kill_child(const std::string& program) const {
  for (const pid_t child : children(program)) kill(child, SIGKILL);
  signal_supervisor(SIGCONT);
}

// Children first, and the supervisor frozen, so that none has time to tidy up after another.
void BackgroundRun::kill_everything() const {
  freeze();
  for (const pid_t child : children("")) kill(child, SIGKILL);
  signal_supervisor(SIGKILL);
}

}  // namespace gpuqual::test
