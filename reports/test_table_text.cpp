#include "reports/test_table_text.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "core/base/text.hpp"
#include "core/judge/test_table.hpp"

namespace gpuqual {
namespace {

using TextRow = std::vector<std::string>;

std::string aligned_rows(const std::vector<TextRow>& rows) {
  std::vector<size_t> widths;
  for (const TextRow& row : rows) {
    widths.resize(std::max(widths.size(), row.size()));
    for (size_t i = 0; i < row.size(); ++i) widths[i] = std::max(widths[i], row[i].size());
  }
  std::string text;
  for (const TextRow& row : rows) {
    std::string line = "  ";
    for (size_t i = 0; i < row.size(); ++i) line += fmt::format("{:<{}}", row[i], widths[i] + 2);
    text += line.substr(0, line.find_last_not_of(' ') + 1) + '\n';
  }
  return text;
}

}  // namespace

std::string test_table_text(const Run& run) {
  constexpr size_t kMostRows = 40;
  const TestTable table = test_table_of(run);
  if (table.rows.empty()) return "";
  TextRow modes = {""};
  TextRow conditions = {""};
  TextRow totals = {counted(table.rows.size(), "test") + " in all"};
  for (size_t i = 0; i < table.columns.size(); ++i) {
    const TestColumn& column = table.columns[i];
    modes.push_back(column.xnack ? fmt::format("XNACK {}", to_string(*column.xnack)) : "");
    conditions.push_back(describe(column.condition));
    totals.push_back(table.tally(i));
  }
  std::vector<TextRow> rows;
  for (const TextRow& head : {modes, conditions}) {
    if (!join(head, "").empty()) rows.push_back(head);
  }
  const auto troubled = static_cast<size_t>(std::ranges::count_if(
      table.rows, [](const TestRow& row) { return row.worst >= Status::kWarn; }));
  for (size_t i = 0; i < std::min(troubled, kMostRows); ++i) {
    TextRow row = texts_of(table.rows[i].cells, &TestCell::text);
    row.insert(row.begin(), clipped(first_line(table.rows[i].name), 70));
    row.push_back(table.rows[i].pattern());
    rows.push_back(std::move(row));
  }
  if (troubled > kMostRows) rows.push_back({fmt::format("and {} more", troubled - kMostRows)});
  rows.push_back(totals);
  return "\nTests by condition\n" + aligned_rows(rows) +
         (table.pattern.empty() ? "" : "  " + table.pattern + '\n');
}

}  // namespace gpuqual
