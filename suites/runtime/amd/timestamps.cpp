#include "suites/runtime/amd/timestamps.hpp"

#include <algorithm>

namespace gpuqual {

TimestampTally tally_timestamps(const std::vector<ProfiledDispatch>& dispatches) {
  TimestampTally tally;
  const ProfiledDispatch* before = nullptr;
  for (const ProfiledDispatch& dispatch : dispatches) {
    if (dispatch.profiled.end_ns < dispatch.profiled.start_ns) ++tally.negative_durations;
    if (dispatch.seen.baton != (before != nullptr ? before->seen.baton + 1 : 0)) ++tally.misordered;
    if (before != nullptr) {
      const int64_t overlap = before->profiled.end_ns - dispatch.profiled.start_ns;
      if (overlap > 0) ++tally.overlaps;
      if (overlap == 0) ++tally.ties;
      tally.worst_overlap_ns = std::max(tally.worst_overlap_ns, overlap);
      if (dispatch.seen.began < before->seen.ended) ++tally.kernel_clock_overlaps;
    }
    before = &dispatch;
  }
  return tally;
}

}  // namespace gpuqual
