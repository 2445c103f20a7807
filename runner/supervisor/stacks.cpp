#include "runner/supervisor/stacks.hpp"

#include <fmt/format.h>

#include <fstream>
#include <system_error>

#include "core/base/text.hpp"
#include "runner/supervisor/interrupt.hpp"

namespace gpuqual {
namespace {

// Null if none is installed.
std::unique_ptr<Child> start_debugger(pid_t pid) {
  using Command = std::vector<std::string>;
  const std::string id = std::to_string(pid);
  // The arguments of functions are left out, since they are the user's data.
  const auto gdb_named = [&](const char* name) {
    return Command{name,
                   "-nx",
                   "-batch",
                   "-iex",
                   "set auto-load off",
                   "-iex",
                   "set print frame-arguments none",
                   "-p",
                   id,
                   "-ex",
                   "thread apply all bt 64"};
  };
  // No symbol server is asked, and a virtual node's library stays out of the debugger.
  const Environment plain = {{"DEBUGINFOD_URLS", std::nullopt}, {"LD_PRELOAD", std::nullopt}};
  // rocgdb also stops the GPU's waves, which a hung GPU may not do, so it comes last.
  for (const Command& command :
       {Command{"eu-stack", "-m", "-n", "64", "-p", id}, gdb_named("gdb"), gdb_named("rocgdb")}) {
    try {
      return std::make_unique<Child>(command, plain);
    } catch (const std::system_error&) {
      continue;
    }
  }
  return nullptr;
}

}  // namespace

StackReader::StackReader(pid_t leader, Seconds patience)
    : patience_(patience), waiting_(process_family(leader)) {}

// From the back, since launchers come first and matter least.
bool StackReader::start_next() {
  if (waiting_.empty()) return false;
  const Process process = waiting_.back();
  waiting_.pop_back();
  debugger_ = start_debugger(process.pid);
  if (debugger_) text_ += fmt::format("Process {} ({})\n", process.pid, printable(process.name));
  return debugger_ != nullptr;
}

bool StackReader::advance(Seconds wait) {
  constexpr size_t kMostBytes = 4 << 20;
  if (!debugger_ && !start_next()) return true;
  while (text_.size() < kMostBytes) {
    const std::optional<std::string> line = debugger_->output().read_line(wait);
    if (!line) break;
    text_ += printable(*line) + '\n';
  }
  if (debugger_->output().ended() && debugger_->wait(wait)) {
    debugger_.reset();
    text_ += '\n';
    return waiting_.empty();
  }
  if (since(began_) < patience_ && text_.size() < kMostBytes && !interruption()) return false;
  debugger_.reset();
  waiting_.clear();
  text_ += "The debugger did not finish.\n\n";
  return true;
}

std::string user_stacks(pid_t leader, Seconds patience) {
  StackReader reader(leader, patience);
  while (!reader.advance(100ms)) {
  }
  return reader.text();
}

void keep_stacks(const std::string& stacks, const std::filesystem::path& folder) {
  if (!stacks.empty()) std::ofstream(folder / "logs/stacks.txt", std::ios::app) << stacks;
}

}  // namespace gpuqual
