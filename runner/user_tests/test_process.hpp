// A test's process and all that it starts, from its start until it is gone.
#pragma once

#include "runner/supervisor/output_log.hpp"
#include "runner/user_tests/test_figures.hpp"
#include "runner/user_tests/test_outcome.hpp"

namespace gpuqual {

class TestProcess {
 public:
  // `test` and `site` must outlive this. Throws std::system_error if the host cannot start it.
  TestProcess(const UserTest& test, Environment environment, const std::filesystem::path& log_file,
              const Site& site);
  ~TestProcess();
  TestProcess(const TestProcess&) = delete;
  TestProcess& operator=(const TestProcess&) = delete;

  // Reads what it has printed. Returns how it ended, once it has.
  std::optional<Exit> advance();
  // In words, if it has passed its time limit or, having none, has been silent for `timeout`.
  std::optional<std::string> why_overdue(Seconds timeout);

  std::vector<ThreadState> threads() const;
  void kill_family();

  // Once it has ended: sets the status, the message, the measurements and the notes.
  void judge(const Gpu& gpu, Result& result);

  Child& child() { return *child_; }
  std::vector<std::string> last_lines() const { return log_.last_lines(); }

 private:
  void ask_for_gtest_report(Environment& environment);
  std::vector<GtestCase> read_gtest_reports() const;
  void take_line(const std::string& line);

  const UserTest& test_;
  OutputLog log_;
  TestFigures figures_;
  TestEnding ending_;
  std::filesystem::path report_folder_;
  std::filesystem::path running_mark_;
  std::optional<std::filesystem::path> own_report_;  // where the test itself has it written
  std::optional<std::filesystem::file_time_type> own_report_written_;
  std::unique_ptr<Child> child_;
  std::optional<Seconds> time_limit_;
  bool limit_has_changed_ = false;
  std::optional<Clock::time_point> ended_;
  WatchedTime age_;
  WatchedTime silence_;
};

}  // namespace gpuqual
