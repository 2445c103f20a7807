#include "diagnosis/traces/table.hpp"

#include <algorithm>
#include <utility>

#include "core/base/text.hpp"

namespace gpuqual::diagnosis {

WorkTable::WorkTable(const TableRow& headings) {
  // The names that the releases of rocprof have used, the better one first.
  const std::pair<Role, const char*> names[] = {
      {kStart, "start_timestamp beginns start"},
      {kEnd, "end_timestamp endns end"},
      {kName, "kernel_name kernelname name"},
      {kGpu, "agent_abs_index agent_absolute_index agent_id gpu-id gpu_id dev-id"},
      {kProcess, "pid process_id"},
      {kQueue, "queue_id queue-id"},
      {kStream, "stream_id stream-id"},
      {kDispatch, "dispatch_id"},
      {kFrom, "source_agent_id src_agent_abs_index src_agent_absolute_index"},
      {kTo, "destination_agent_id dst_agent_abs_index dst_agent_absolute_index"}};
  const TableRow plain =
      texts_of(headings, [](const std::string& heading) { return lower_case(trimmed(heading)); });
  for (const auto& [role, spellings] : names) {
    for (const std::string& name : split(spellings, " ")) {
      const auto found = std::ranges::find(plain, name);
      if (found != plain.end() && !has(role)) columns_[role] = found - plain.begin();
    }
  }
}

bool WorkTable::has_gpu_work() const {
  return has(kStart) && has(kEnd) && ((has(kGpu) && has(kQueue)) || (has(kFrom) && has(kTo)));
}

bool WorkTable::uses_column(size_t column) const {
  return std::ranges::count(columns_, std::optional(column)) > 0;
}

void WorkTable::add(const TableRow& row, TraceBuilder& trace) {
  static const std::string kAbsent;
  const auto field = [&](Role role) -> const std::string& {
    const std::optional<size_t>& column = columns_[role];
    return column ? row[*column] : kAbsent;
  };
  const WideTime start = whole_nanoseconds("start", field(kStart));
  const WideTime end = whole_nanoseconds("end", field(kEnd));
  if (start == 0 && end == 0) return;  // rocprof v1 took no times
  if (has(kFrom) && has(kTo)) {
    return trace.add_copy_between(field(kFrom), field(kTo), start, end - start);
  }
  const TrackId track{field(kGpu), queue_label(field(kProcess), field(kQueue), field(kStream)),
                      is_rocprof_v1_kernel(field(kName))};
  if (has(kDispatch)) {
    // A table of counters repeats a kernel, with its times, for each counter.
    std::string dispatch = field(kDispatch) + ' ' + field(kStart) + ' ' + track.tid;
    if (dispatch == last_dispatch_) return;
    last_dispatch_ = std::move(dispatch);
  }
  trace.add(track, start, end - start, field(kName));
}

}  // namespace gpuqual::diagnosis
