#include "runner/supervisor/hold.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include <iostream>
#include <thread>

#include "core/base/clock.hpp"
#include "core/base/files.hpp"
#include "core/base/text.hpp"
#include "runner/supervisor/interrupt.hpp"
#include "runner/supervisor/threads.hpp"

namespace gpuqual {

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
