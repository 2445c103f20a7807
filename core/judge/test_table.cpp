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

// Under some condition, it must have failed each time there and passed on a like GPU. Where tests
// land by chance, one failure would blame a GPU for every flaky test.
std::optional<int> lone_failing_gpu(const TestRow& row, const Run& run) {
  std::set<int> failed_on;
  for (const TestCell& cell : row.cells) {
    if (cell.failures > 0 && cell.failed_on.empty()) return std::nullopt;
    failed_on.insert(cell.failed_on.begin(), cell.failed_on.end());
  }
  if (failed_on.size() != 1) return std::nullopt;
  const Gpu* gpu = run.node.find(*failed_on.begin());
  const auto is_like = [&](int index) {
    const Gpu* other = run.node.find(index);
    return gpu != nullptr && other != nullptr && kind_of(*other) == kind_of(*gpu);
  };
  const auto shows_it = [&](const TestCell& cell) {
    return cell.failures > 0 && std::ranges::any_of(cell.passed_on, is_like) &&
           !cell.passed_on.contains(gpu->index) &&
           cell.failures >= (cell.worst->condition->on_any_gpu ? 3 : 1);
  };
  return std::ranges::any_of(row.cells, shows_it) ? std::optional(gpu->index) : std::nullopt;
}

void find_row_pattern(TestRow& row, const std::vector<TestColumn>& columns, const Run& run) {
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
  row.only_on_gpu = lone_failing_gpu(row, run);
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
// pattern of conditions.
std::string note_on_one_gpu(const std::vector<TestRow>& rows) {
  std::set<int> failed_on;
  std::set<int> used;
  int failures = 0;
  for (const TestRow& row : rows) {
    if (row.only_on_gpu) return "";
    for (const TestCell& cell : row.cells) {
      failures += cell.failures;
      failed_on.insert(cell.failed_on.begin(), cell.failed_on.end());
      used.insert(cell.passed_on.begin(), cell.passed_on.end());
    }
  }
  used.insert(failed_on.begin(), failed_on.end());
  if (failures < 3 || failed_on.size() != 1 || used.size() < 2) return "";
  return fmt::format("; every failure was on GPU {}", *failed_on.begin());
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
  for (const Result& result : run.results) {
    if (!result.condition) continue;
    const auto [row, is_new] = rows.try_emplace(result.check, table.rows.size());
    if (is_new) table.rows.push_back({result.check, std::vector<TestCell>(columns.size())});
    add_to_test_cell(result, run.times(result),
                     table.rows[row->second].cells[columns.at(test_column_of(result))]);
  }
  for (TestRow& row : table.rows) find_row_pattern(row, table.columns, run);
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
