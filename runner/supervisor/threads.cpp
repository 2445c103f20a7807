#include "runner/supervisor/threads.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <iostream>
#include <sstream>
#include <thread>

#include "core/base/clock.hpp"
#include "core/base/files.hpp"
#include "core/base/text.hpp"
#include "runner/supervisor/interrupt.hpp"

namespace gpuqual {
namespace {

struct TaskStat {
  pid_t id = 0;
  std::string name;
  std::string state;
  pid_t parent = 0;
  pid_t group = 0;
};

std::optional<TaskStat> read_task_stat(const std::filesystem::path& task) {
  if (!parse_number(task.filename().string())) return std::nullopt;
  // 1234 (name, which may hold brackets) S 1200 1234 ...
  const std::string text = read_text(task / "stat").value_or("");
  const size_t name_begin = text.find('(') + 1;
  const size_t name_end = text.rfind(") ");
  if (name_end == std::string::npos) return std::nullopt;
  TaskStat stat{std::stoi(text), text.substr(name_begin, name_end - name_begin)};
  std::istringstream(text.substr(name_end + 2)) >> stat.state >> stat.parent >> stat.group;
  return stat;
}

}  // namespace

std::vector<ThreadState> read_threads(pid_t pid) {
  std::vector<ThreadState> threads;
  for (const std::filesystem::path& task : list_folder("/proc/" + std::to_string(pid) + "/task")) {
    const std::optional<TaskStat> stat = read_task_stat(task);
    if (!stat) continue;
    const std::string channel = read_text(task / "wchan").value_or("unread");
    threads.push_back({stat->id, stat->name, stat->state, channel == "0" ? "none" : channel});
  }
  return threads;
}

std::vector<Process> process_family(pid_t leader) {
  std::vector<TaskStat> others;
  for (const std::filesystem::path& folder : list_folder("/proc")) {
    const std::optional<TaskStat> stat = read_task_stat(folder);
    if (stat && stat->state != "Z") others.push_back(*stat);
  }
  std::vector<Process> family;
  const auto adopt = [&](const auto& belongs) {
    for (const TaskStat& other : others) {
      if (belongs(other)) family.push_back({other.id, other.name});
    }
    std::erase_if(others, belongs);
  };
  adopt([&](const TaskStat& other) { return other.id == leader; });
  adopt([&](const TaskStat& other) { return other.group == leader; });
  for (size_t next = 0; next < family.size();) {
    adopt([parent = family[next++].pid](const TaskStat& other) { return other.parent == parent; });
  }
  return family;
}

void hold_for_debugger(pid_t pid, const std::filesystem::path& folder) {
  // From 1, only root and a process's ancestors may attach to it; at 3, nobody may.
  const uint64_t scope = read_number("/proc/sys/kernel/yama/ptrace_scope").value_or(0);
  const char* sudo = scope > 0 && geteuid() != 0 ? "sudo " : "";
  std::string text =
      "\nHolding the hung program until Ctrl-C. Attach from another terminal, with rocgdb or "
      "gdb:\n";
  for (const Process& process : process_family(pid)) {
    text += fmt::format("  {}rocgdb -p {}   # {}\n", sudo, process.pid, process.name);
  }
  if (scope >= 3)
    text += "kernel.yama.ptrace_scope is 3: until a reboot, no debugger can attach.\n";
  std::cout << printable(text) << std::flush;
  try {
    write_whole(folder / kHoldFile, [&](std::ostream& out) { out << printable(text); });
  } catch (const std::system_error& error) {
    std::cerr << printable(error.what()) << '\n';
  }
  while (!interruption()) std::this_thread::sleep_for(100ms);
}

}  // namespace gpuqual
