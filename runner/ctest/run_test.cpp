// One ctest test.
#include "core/judge/run.hpp"

#include <fmt/format.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <system_error>

#include "core/base/child.hpp"
#include "core/base/files.hpp"
#include "runner/ctest/ctest.hpp"
#include "runner/ctest/test_record.hpp"

namespace gpuqual::ctest {
namespace {

bool is_worth_keeping(const std::filesystem::path& results) try {
  const Run run = read_run(results);
  return run.verdict() != Verdict::kPass && !was_only_skipped(run);
} catch (const std::exception&) {
  return true;
}

// --rerun-failed must not cost the evidence of a fault that does not come again.
void archive_results(const std::filesystem::path& folder, const std::string& name) {
  const std::filesystem::path results = folder / kResults / name;
  const std::filesystem::path archive = folder / "earlier-failures";
  create_folder(archive);
  int number = 1;
  const auto kept = [&] { return archive / fmt::format("{}.{}", name, number); };
  while (std::filesystem::exists(kept())) ++number;
  std::filesystem::rename(results, kept());
}

// The run is no Child: it stays in ctest's process group and under ctest's time limit.
int run_in_foreground(const std::vector<std::string>& command) {
  pid_t pid = 0;
  int status = 0;
  const int error =
      posix_spawn(&pid, command[0].c_str(), nullptr, nullptr, c_strings(command).data(), environ);
  if (error != 0 || waitpid(pid, &status, 0) != pid) {
    throw std::system_error(error != 0 ? error : errno, std::generic_category(),
                            "cannot run " + command[0]);
  }
  if (WIFEXITED(status)) return WEXITSTATUS(status);
  throw std::runtime_error("the run " + Exit{.signal = WTERMSIG(status)}.describe());
}

int run_into(const std::filesystem::path& folder, const std::string& name,
             const std::vector<std::string>& options) {
  const std::filesystem::path results = folder / kResults / name;
  if (std::filesystem::exists(results) && is_worth_keeping(results)) archive_results(folder, name);
  std::filesystem::remove_all(results);
  std::vector<std::string> command = {gpuqual_program("gpuqual"), "run", "--out", results};
  command.insert(command.end(), options.begin(), options.end());
  return run_in_foreground(command);
}

}  // namespace

bool was_only_skipped(const Run& run) {
  return run.verdict() == Verdict::kInconclusive && !run.cut_short && !run.results.empty() &&
         run.count(Status::kSkip) == run.results.size();
}

int run_test(const std::filesystem::path& folder, const std::string& name,
             const std::vector<std::string>& options) {
  const int code = run_into(folder, name, options);
  if (code == kExitBadInput) return code;
  save_record(folder, name, options);
  const bool inconclusive = code == exit_code(Verdict::kInconclusive);
  return inconclusive && was_only_skipped(read_run(folder / kResults / name)) ? kExitSkipped : code;
}

bool passes_again(const std::filesystem::path& folder, const std::string& name,
                  const std::vector<std::string>& options) {
  const std::string attempt = name + "-again";
  if (run_into(folder, attempt, options) != exit_code(Verdict::kPass)) return false;
  archive_results(folder, name);
  std::filesystem::rename(folder / kResults / attempt, folder / kResults / name);
  save_record(folder, name, options);
  return true;
}

}  // namespace gpuqual::ctest
