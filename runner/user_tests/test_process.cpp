#include "runner/user_tests/test_process.hpp"

#include <fmt/format.h>

#include <csignal>
#include <cstdlib>
#include <fstream>
#include <sstream>

#include "core/base/files.hpp"
#include "core/base/text.hpp"
#include "runner/supervisor/threads.hpp"
#include "runner/user_tests/cmake_pattern.hpp"
#include "runner/user_tests/test_starter.hpp"

namespace gpuqual {
namespace {

std::optional<std::string> own_gtest_output(const UserTest& test) {
  constexpr std::string_view kFlag = "--gtest_output=";
  for (const std::string& word : test.command) {
    if (word.starts_with(kFlag)) return word.substr(kFlag.size());
  }
  if (const auto set = test.environment.find("GTEST_OUTPUT"); set != test.environment.end())
    return set->second;
  const char* inherited = getenv("GTEST_OUTPUT");
  return inherited != nullptr ? std::optional<std::string>(inherited) : std::nullopt;
}

std::optional<std::filesystem::file_time_type> time_written(const std::filesystem::path& file) {
  std::error_code missing;
  const auto time = last_write_time(file, missing);
  return missing ? std::nullopt : std::optional(time);
}

}  // namespace

TestProcess::TestProcess(const UserTest& test, Environment environment,
                         const std::filesystem::path& log_file, const Site& site)
    : test_(test),
      log_(log_file),
      figures_(site, test.name),
      report_folder_(absolute(log_file).replace_extension(".gtest")),
      running_mark_(absolute(log_file).replace_extension(".running")),
      time_limit_(test.time_limit) {
  ask_for_gtest_report(environment);
  child_ =
      std::make_unique<Child>(std::vector<std::string>{gpuqual_program("gpuqual"), kStartTestFlag});
  child_->channel().write_line(start_order(test, environment));
}

TestProcess::~TestProcess() {
  kill_family();
  std::error_code ignored;
  remove_all(report_folder_, ignored);
  remove(running_mark_, ignored);
}

// By variables, which reach a GoogleTest program through any wrapper and mean nothing to others.
void TestProcess::ask_for_gtest_report(Environment& environment) {
  environment["TEST_PREMATURE_EXIT_FILE"] = running_mark_.string();
  const std::optional<std::string> own = own_gtest_output(test_);
  if (!own) {
    environment["GTEST_OUTPUT"] = "xml:" + report_folder_.string() + "/";
  } else if (own->starts_with("xml:") && !own->ends_with('/')) {
    own_report_ = std::filesystem::path(test_.folder) / own->substr(4);
    own_report_written_ = time_written(*own_report_);
  }
}

std::vector<GtestCase> TestProcess::read_gtest_reports() const {
  std::vector<std::filesystem::path> files = list_folder(report_folder_);
  if (own_report_ && time_written(*own_report_) != own_report_written_)
    files.push_back(*own_report_);
  std::vector<GtestCase> cases;
  for (const std::filesystem::path& file : files) {
    std::ostringstream xml;
    xml << std::ifstream(file).rdbuf();
    const std::vector<GtestCase> more = parse_gtest_report(xml.str());
    cases.insert(cases.end(), more.begin(), more.end());
  }
  return cases;
}

void TestProcess::take_line(const std::string& line) {
  constexpr size_t kMostKept = 256 << 20;
  const std::string text = line.ends_with('\r') ? line.substr(0, line.size() - 1) : line;
  ending_.marks.take(text);
  figures_.take_line(text);
  const auto& next = test_.limit_after_match;
  if (next && !limit_has_changed_ && first_cmake_match(next->patterns, text)) {
    limit_has_changed_ = true;
    time_limit_ = next->limit;
    age_.restart();
  }
  if (test_.pass_patterns.empty() && test_.fail_patterns.empty() && test_.skip_patterns.empty())
    return;
  ending_.output_is_cut = ending_.output.size() > kMostKept;
  if (!ending_.output_is_cut) ending_.output += text + '\n';
}

std::optional<Exit> TestProcess::advance() {
  // Asked first, so that everything that it printed before it ended is read below.
  const std::optional<Exit> exit = child_->wait();
  LineStream& output = child_->output();
  const size_t before = output.bytes_received();
  log_.collect(output, [this](const std::string& line) { take_line(line); });
  if (output.bytes_received() > before) silence_.restart();
  if (!exit) return std::nullopt;
  if (!ended_) ended_ = Clock::now();
  // An unfinished last line comes once the pipe is closed, which a daemon may never do.
  if (!output.ended() && since(*ended_) < 500ms) return std::nullopt;
  ending_.exit = *exit;
  return exit;
}

std::optional<std::string> TestProcess::why_overdue(Seconds timeout) {
  const Seconds age = age_.elapsed();
  const Seconds silence = silence_.elapsed();
  if (ended_ || (time_limit_ ? age <= *time_limit_ : silence <= timeout)) return std::nullopt;
  if (time_limit_) return fmt::format("it did not end within its {:g} s", time_limit_->count());
  return fmt::format("no output for {:g} s; if it needs longer, raise --timeout", timeout.count());
}

std::vector<ThreadState> TestProcess::threads() const {
  std::vector<ThreadState> all;
  for (const Process& process : process_family(child_->pid())) {
    const std::vector<ThreadState> own = read_threads(process.pid);
    all.insert(all.end(), own.begin(), own.end());
  }
  return all;
}

void TestProcess::kill_family() {
  // Once it has ended, its number may be someone else's.
  if (child_->wait()) return;
  for (const Process& process : process_family(child_->pid())) kill(process.pid, SIGKILL);
  child_->kill_group();
}

void TestProcess::judge(const Gpu& gpu, Result& result) {
  if (const auto why_not_started = child_->channel().read_line())
    return result.worsen(Status::kBlocked, *why_not_started);
  std::error_code ignored;
  ending_.left_gtest_early = exists(running_mark_, ignored);
  ending_.gtest_cases = read_gtest_reports();
  const Result judged = judge_ending(test_, ending_);
  result.status = judged.status;
  result.message = judged.message;
  figures_.take_properties(ending_.gtest_cases, result);
  figures_.judge(gpu, result);
}

}  // namespace gpuqual
