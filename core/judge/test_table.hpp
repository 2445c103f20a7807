// A run's tests by condition, and the pattern in their failures.
#pragma once

#include <set>

#include "core/judge/run.hpp"

namespace gpuqual {

struct TestColumn {
  std::optional<Xnack> xnack;
  Condition condition;

  auto operator<=>(const TestColumn&) const = default;
};

// All runs of one test under one condition, on any GPU and in any round.
struct TestCell {
  const Result* worst = nullptr;  // null if there was none; a skip does not hide a pass
  int passes = 0;
  int failures = 0;
  std::set<int> passed_on;
  std::set<int> failed_on;

  // "hang", or "fail 2/5" if not every run failed.
  std::string text() const;
};

struct TestRow {
  std::string name;
  std::vector<TestCell> cells;  // one for each column
  Status worst = Status::kPass;
  // Each says that it failed only so, and was seen to pass otherwise.
  std::optional<Xnack> only_in_mode;
  bool only_after_idle = false;
  bool only_while_switching = false;
  std::optional<int> only_on_gpu;

  // "XNACK on only, after idle only"; empty if it has no pattern.
  std::string pattern() const;
};

struct TestTable {
  std::vector<TestColumn> columns;
  std::vector<TestRow> rows;  // the worst first
  // "14 tests fail, all with XNACK on only; 3 of them after idle only". Empty if none fails.
  std::string pattern;

  // "12 pass, 1 hang"
  std::string tally(size_t column) const;
};

// Of the results that have a condition. It points into `run`.
TestTable test_table_of(const Run& run);

// Whether the run has failed, and nothing in that speaks against the node.
bool only_tests_failed(const Run& run);

}  // namespace gpuqual
