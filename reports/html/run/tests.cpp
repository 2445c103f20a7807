// The user's tests by condition.
#include <fmt/format.h>

#include "core/judge/test_table.hpp"
#include "reports/html/run/parts.hpp"

namespace gpuqual::html {
namespace {

Html test_status_cell(const TestCell& runs, const CaseTable& cases) {
  if (runs.worst == nullptr) return cell({});
  const Status status = runs.worst->status;
  Html content = mark(look_of(status), runs.text());
  if (status >= Status::kWarn) {
    content =
        link_to(status == Status::kBlocked ? "coverage" : failure_id(cases.at(key_of(*runs.worst))),
                content);
  }
  if (!runs.failed_on.empty())
    content += {" ", faint(name_gpus({runs.failed_on.begin(), runs.failed_on.end()}))};
  return tinted_cell(look_of(status), content);
}

}  // namespace

Html tests_part(const Run& run, const CaseTable& cases) {
  const TestTable tests = test_table_of(run);
  if (tests.rows.empty()) return {};
  Html head = heading_cell("Test");
  Html totals = cell(tag("b", counted(tests.rows.size(), "test") + " in all"));
  for (size_t i = 0; i < tests.columns.size(); ++i) {
    const TestColumn& column = tests.columns[i];
    head += heading_cell({column.xnack ? fmt::format("XNACK {}", to_string(*column.xnack)) : "",
                          tag("br"), faint(describe(column.condition))});
    totals += cell(tests.tally(i));
  }
  SizeCappedRows body(400);
  for (const TestRow& test : tests.rows) {
    body.add([&] {
      Html cells = cell(prose(clipped(test.name, 200)));
      for (const TestCell& runs : test.cells) cells += test_status_cell(runs, cases);
      return row({cells, cell(test.pattern())});
    });
  }
  return {tests.pattern.empty() ? Html() : tag("p", tag("b", prose(tests.pattern + "."))),
          grid(row({head, heading_cell("Fails with")}), {row({totals, cell({})}), body.items()}),
          body.rest("test")};
}

}  // namespace gpuqual::html
