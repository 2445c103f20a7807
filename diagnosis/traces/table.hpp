// rocprof's tables, whether in CSV or in a database: which column is what, and a row's GPU work.
#pragma once

#include <array>
#include <optional>
#include <string>
#include <vector>

#include "diagnosis/traces/trace.hpp"

namespace gpuqual::diagnosis {

using TableRow = std::vector<std::string>;

class WorkTable {
 public:
  explicit WorkTable(const TableRow& headings);

  // False for a table of statistics, of counters without times, or of calls on the host.
  bool has_gpu_work() const;
  bool uses_column(size_t column) const;

  // The row has a field for each heading.
  void add(const TableRow& row, TraceBuilder& trace);

 private:
  enum Role { kStart, kEnd, kName, kGpu, kProcess, kQueue, kStream, kDispatch, kFrom, kTo, kRoles };

  bool has(Role role) const { return columns_[role].has_value(); }

  std::array<std::optional<size_t>, kRoles> columns_;
  std::string last_dispatch_;
};

}  // namespace gpuqual::diagnosis
