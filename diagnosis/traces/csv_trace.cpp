// rocprof's CSV files, read as they stream by.
#include <fmt/format.h>
#include <re2/re2.h>

#include <algorithm>

#include "diagnosis/traces/readers.hpp"
#include "diagnosis/traces/table.hpp"

namespace gpuqual::diagnosis {
namespace {

std::string_view heading_of(std::string_view text) {
  text.remove_prefix(std::min(text.find_first_not_of(" \r\n"), text.size()));
  return text.substr(0, text.find_first_of("\r\n"));
}

class CsvRows {
 public:
  // Spreadsheets save with semicolons or tabs too.
  explicit CsvRows(Input& input) : input_(input), rest_(input.block()) {
    const std::string_view heading = heading_of(rest_);
    separator_ = heading[heading.find_first_of(",;\t")];
  }

  // False at the end. Empty lines are passed over.
  bool next(TableRow& row) {
    do {
      if (!fill()) return false;
      ++number_;
      size_t fields = 0;
      for (bool more = true; more; ++fields) {
        if (fields == kMostColumns) throw BadTrace("it has too many columns");
        if (fields == row.size()) row.emplace_back();
        more = read_field(row[fields]);
      }
      row.resize(fields);
    } while (row.size() == 1 && row[0].empty());
    return true;
  }

  uint64_t number() const { return number_; }

 private:
  static constexpr size_t kMostColumns = 1 << 14;

  bool fill() {
    if (rest_.empty()) {
      input_.advance();
      rest_ = input_.block();
    }
    return !rest_.empty();
  }

  // True if another field follows in its row. Quotes are not kept, since only C++ names have any.
  bool read_field(std::string& field) {
    field.clear();
    bool is_quoted = false;
    while (fill()) {
      const char c = rest_.front();
      rest_.remove_prefix(1);
      if (c == '"') {
        is_quoted = !is_quoted;
      } else if (!is_quoted && (c == separator_ || c == '\n' || c == '\r')) {
        if (c == '\r' && fill() && rest_.front() == '\n') rest_.remove_prefix(1);
        return c == separator_;
      } else if (field.size() < kKeptNameBytes && (c != ' ' || !field.empty())) {
        field += c;
      }
    }
    if (is_quoted) throw BadTrace("it stops inside a field");
    return false;
  }

  Input& input_;
  std::string_view rest_;
  char separator_ = ',';
  uint64_t number_ = 0;
};

}  // namespace

bool is_profiler_csv(std::string_view first_block) {
  static const RE2 kHeading(
      R"((?i)^("?[\w\[\]-]+"? ?[,;\t] ?)+"?)"
      R"re((Start_Timestamp|BeginNs|EndNs|Kernel_?Name|TotalDurationNs|Logical_Node_Id)"? ?[,;\t])re",
      RE2::Latin1);
  const std::string_view heading = heading_of(first_block);
  return RE2::PartialMatch({heading.data(), heading.size()}, kHeading);
}

Trace read_csv_trace(Input& input) {
  CsvRows rows(input);
  TraceBuilder trace;
  try {
    TableRow row;
    rows.next(row);
    const size_t columns = row.size();
    WorkTable table(row);
    while (table.has_gpu_work() && rows.next(row)) {
      if (row.size() != columns) {
        throw BadTrace(fmt::format("there are {} fields, and {} headings", row.size(), columns));
      }
      table.add(row, trace);
    }
  } catch (const BadTrace& problem) {
    input.require_uncut();
    throw input.error(
        fmt::format("is not a valid trace: in row {}, {}", rows.number(), problem.what()));
  }
  return trace.finish();
}

}  // namespace gpuqual::diagnosis
