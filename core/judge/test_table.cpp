#include "core/judge/test_table.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <functional>
#include <map>
#include <tuple>

#include "core/base/text.hpp"
#include "core/judge/like_gpus.hpp"

namespace gpuqual {
namespace {

int rank_in_test_table(Status status) {
  return status == Status::kSkip ? -1 : static_cast<int>(status);
}

TestColumn test_column_of(const Result& result) {
  TestColumn column{result.xnack, *result.condition};
  column.condition.on_any_gpu = false;
  return column;
}

void add_to_test_cell(const Result& result, size_t times, TestCell& cell) {
  if (cell.worst == nullptr ||
      rank_in_test_table(result.status) > rank_in_test_table(cell.worst->status)) {
    cell.worst = &result;
  }
  const bool failed = is_failure(result.status);
  if (!failed && result.status != Status::kPass && result.status != Status::kWarn) return;
  (failed ? cell.failures : cell.passes) += static_cast<int>(times);
  if (result.gpu) (failed ? cell.failed_on : cell.passed_on).insert(*result.gpu);
}

// Whether every failure is in a column that `has_it`, and one such has a twin that differs only in
// that, and passed.
bool fails_only_where(const TestRow& row, const std::vector<TestColumn>& columns,
                      const auto& has_it, const auto& rest_of) {
  bool has_passing_twin = false;
  for (size_t i = 0; i < columns.size(); ++i) {
    if (row.cells[i].failures == 0) continue;
    if (!has_it(columns[i])) return false;
    for (size_t j = 0; j < columns.size(); ++j) {
      has_passing_twin |= !has_it(columns[j]) && row.cells[j].passes > 0 &&
                          std::invoke(rest_of, columns[j]) == std::invoke(rest_of, columns[i]);
    }
  }
  return has_passing_twin;
}

// By GPU, how often the test of one cell passed.
using PassesByGpu = std::map<int, int>;

// What the failures of some cells say against one GPU. A flaky test fails as readily on any like
// GPU, so this is the chance that all would have fallen on one by themselves (Fisher's exact test).
class CaseAgainstGpu {
 public:
  explicit CaseAgainstGpu(const Run& run) : run_(run) {}

  void add(const TestCell& cell, const PassesByGpu& passes) {
    if (cell.failures == 0) return;
    failed_on_.insert(cell.failed_on.begin(), cell.failed_on.end());
    if (cell.failed_on.size() != 1) return;
    const Gpu* gpu = run_.node.find(*cell.failed_on.begin());
    double runs_there = cell.failures;
    double runs = cell.failures;
    for (const auto& [index, count] : passes) {
      const Gpu* other = run_.node.find(index);
      if (gpu == nullptr || other == nullptr || kind_of(*other) != kind_of(*gpu)) continue;
      runs += count;
      if (other == gpu) runs_there += count;
      if (other != gpu) rivals_.insert(index);
    }
    for (int drawn = 0; drawn < cell.failures; ++drawn)
      chance_ *= (runs_there - drawn) / (runs - drawn);
  }

  // The one GPU that had failures, if a like one passed under the same condition.
  std::optional<int> suspect() const {
    if (failed_on_.size() != 1 || rivals_.empty()) return std::nullopt;
    return *failed_on_.begin();
  }

  bool is_beyond_chance() const {
    constexpr double kMostChance = 0.01;
    return suspect() && chance_ * static_cast<double>(rivals_.size() + 1) <= kMostChance;
  }

 private:
  const Run& run_;
  std::set<int> failed_on_;
  std::set<int> rivals_;
  double chance_ = 1;
};

// A test can show it by failing again and again, and so can many that fail once, if no test of the
// run passes on one GPU and fails on a second.
void find_lone_failing_gpus(std::vector<TestRow>& rows,
                            const std::vector<std::vector<PassesByGpu>>& passes, const Run& run) {
  CaseAgainstGpu of_all(run);
  std::map<size_t, int> suspects;
  for (size_t row = 0; row < rows.size(); ++row) {
    CaseAgainstGpu of_row(run);
    for (size_t column = 0; column < rows[row].cells.size(); ++column) {
      const TestCell& cell = rows[row].cells[column];
      of_row.add(cell, passes[row][column]);
      if (cell.passes > 0) of_all.add(cell, passes[row][column]);
    }
    if (const auto gpu = of_row.suspect()) suspects[row] = *gpu;
    if (of_row.is_beyond_chance()) rows[row].only_on_gpu = of_row.suspect();
  }
  if (!of_all.is_beyond_chance()) return;
  for (const auto& [row, gpu] : suspects) rows[row].only_on_gpu = gpu;
}

void find_row_pattern(TestRow& row, const std::vector<TestColumn>& columns) {
  row.worst = Status::kSkip;
  for (const TestCell& cell : row.cells) {
    if (cell.worst != nullptr &&
        rank_in_test_table(cell.worst->status) > rank_in_test_table(row.worst)) {
      row.worst = cell.worst->status;
    }
  }
  if (!is_failure(row.worst)) return;
  for (const Xnack mode : {Xnack::kOff, Xnack::kOn}) {
    const auto has_mode = [&](const TestColumn& column) { return column.xnack == mode; };
    if (fails_only_where(row, columns, has_mode, &TestColumn::condition)) row.only_in_mode = mode;
  }
  const auto idles = [](const TestColumn& column) { return column.condition.idle_seconds > 0; };
  const auto switches = [](const TestColumn& column) {
    return column.condition.switched.has_value();
  };
  row.only_after_idle = fails_only_where(row, columns, idles, &TestColumn::xnack);
  row.only_while_switching = fails_only_where(row, columns, switches, &TestColumn::xnack);
}

std::vector<std::string> traits_of_row(const TestRow& row) {
  std::vector<std::string> traits;
  if (row.only_in_mode)
    traits.push_back(fmt::format("XNACK {} only", to_string(*row.only_in_mode)));
  if (row.only_after_idle) traits.emplace_back("after idle only");
  if (row.only_while_switching) traits.emplace_back("while switching only");
  if (row.only_on_gpu) traits.push_back(fmt::format("on GPU {} only", *row.only_on_gpu));
  return traits;
}

// Tests that land by chance run each condition on another GPU, so one bad GPU can pass for a
// pattern of conditions. Nor may too few failures to blame a GPU hide where they were.
std::string note_on_one_gpu(const std::vector<TestRow>& rows) {
  std::set<int> failed_on;
  std::set<int> used;
  int failures = 0;
  bool passed_beside = false;
  for (const TestRow& row : rows) {
    if (row.only_on_gpu) return "";
    for (const TestCell& cell : row.cells) {
      failures += cell.failures;
      passed_beside = passed_beside || (cell.failures > 0 && !cell.passed_on.empty() &&
                                        cell.passed_on != cell.failed_on);
      failed_on.insert(cell.failed_on.begin(), cell.failed_on.end());
      used.insert(cell.passed_on.begin(), cell.passed_on.end());
    }
  }
  used.insert(failed_on.begin(), failed_on.end());
  if ((failures < 3 && !passed_beside) || failed_on.size() != 1 || used.size() < 2) return "";
  return fmt::format(
      "; every failure was on GPU {}, and --gpus with --repeat 10 tells if by chance",
      *failed_on.begin());
}

std::string pattern_of_rows(const std::vector<TestRow>& rows) {
  std::vector<std::string> names;
  std::map<std::string, size_t> counts;
  for (const TestRow& row : rows) {
    if (!is_failure(row.worst)) continue;
    names.push_back(clipped(first_line(row.name), 80));
    for (const std::string& trait : traits_of_row(row)) ++counts[trait];
  }
  if (names.empty()) return "";
  std::vector<std::string> of_all;
  std::string of_some;
  for (const auto& [trait, count] : counts) {
    const std::string words = (trait.starts_with("XNACK") ? "with " : "") + trait;
    if (count == names.size()) {
      of_all.push_back(words);
    } else {
      of_some += fmt::format("; {} of them {}", count, words);
    }
  }
  const bool is_one = names.size() == 1;
  std::string text = is_one ? fmt::format("1 test fails ({})", names.front())
                            : fmt::format("{} tests fail", names.size());
  if (!of_all.empty()) text += (is_one ? ", " : ", all ") + join(of_all, " and ");
  return text + of_some + note_on_one_gpu(rows);
}

}  // namespace

std::string TestCell::text() const {
  if (worst == nullptr) return "-";
  if (failures == 0 || passes == 0) return to_string(worst->status);
  return fmt::format("{} {}/{}", to_string(worst->status), failures, failures + passes);
}

std::string TestRow::pattern() const { return join(traits_of_row(*this)); }

std::string TestTable::tally(size_t column) const {
  std::map<Status, int> counts;
  for (const TestRow& row : rows) {
    if (const Result* worst = row.cells[column].worst) ++counts[worst->status];
  }
  return join(texts_of(counts, [](Status status, int count) {
    return fmt::format("{} {}", count, to_string(status));
  }));
}

TestTable test_table_of(const Run& run) {
  // Switches come after the gaps, as in the run.
  const auto is_earlier = [](const TestColumn& a, const TestColumn& b) {
    return std::tie(a.xnack, a.condition.switched, a.condition.idle_seconds) <
           std::tie(b.xnack, b.condition.switched, b.condition.idle_seconds);
  };
  std::map<TestColumn, size_t, decltype(is_earlier)> columns(is_earlier);
  for (const Result& result : run.results) {
    if (result.condition) columns.try_emplace(test_column_of(result));
  }
  TestTable table;
  for (auto& [column, index] : columns) {
    index = table.columns.size();
    table.columns.push_back(column);
  }
  std::map<std::string_view, size_t> rows;
  std::vector<std::vector<PassesByGpu>> passes;
  for (const Result& result : run.results) {
    if (!result.condition) continue;
    const auto [row, is_new] = rows.try_emplace(result.check, table.rows.size());
    if (is_new) {
      table.rows.push_back({result.check, std::vector<TestCell>(columns.size())});
      passes.emplace_back(columns.size());
    }
    const size_t column = columns.at(test_column_of(result));
    add_to_test_cell(result, run.times(result), table.rows[row->second].cells[column]);
    if (result.gpu && (result.status == Status::kPass || result.status == Status::kWarn))
      passes[row->second][column][*result.gpu] += static_cast<int>(run.times(result));
  }
  for (TestRow& row : table.rows) find_row_pattern(row, table.columns);
  find_lone_failing_gpus(table.rows, passes, run);
  std::ranges::sort(table.rows, [](const TestRow& a, const TestRow& b) {
    return std::tie(b.worst, a.name) < std::tie(a.worst, b.name);
  });
  table.pattern = pattern_of_rows(table.rows);
  return table;
}

bool only_tests_failed(const Run& run) {
  bool any = false;
  for (const Finding& finding : run.findings) {
    if (finding.severity != Severity::kFail) continue;
    if (finding.kind != kind::kTestFailed) return false;
    any = true;
  }
  return any;
}

}  // namespace gpuqual
