// What a trace shows: kernels that overlap on one stream, and the time that each GPU stood idle.
#include "diagnosis/traces/trace_analysis.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <queue>

#include "core/base/text.hpp"

namespace gpuqual::diagnosis {
namespace {

constexpr size_t kGapsKept = 5;

using Spans = std::deque<GpuSpan>;

std::string describe_track(const TrackId& track) {
  const bool is_labelled = track.tid.find("queue ") != std::string::npos;
  return printable(is_labelled ? fmt::format("GPU {}, {}", track.pid, track.tid)
                               : fmt::format("pid {}, tid {}", track.pid, track.tid));
}

void check_timestamps(const Trace& trace, TraceSummary& summary) {
  std::string worst_overlap;
  std::string first_reversed;
  uint64_t reversed = 0;
  for (const auto& [track, spans] : trace.tracks) {
    if (!track.kernels) continue;
    summary.kernels += spans.size();
    const GpuSpan* previous = nullptr;
    for (const GpuSpan& span : spans) {
      if (span.duration < 0 && reversed++ == 0) {
        first_reversed = fmt::format("{} on {}", trace.names[span.name], describe_track(track));
      }
      const int64_t overlap = previous != nullptr ? previous->end() - span.start : 0;
      if (overlap > 0) ++summary.overlaps;
      if (overlap > summary.worst_overlap_ns) {
        summary.worst_overlap_ns = overlap;
        worst_overlap =
            fmt::format("{} ns, on {}: {} starts before the end of {}", overlap,
                        describe_track(track), trace.names[span.name], trace.names[previous->name]);
      }
      previous = &span;
    }
  }
  // NVIDIA lets a kernel start before the one ahead of it has ended.
  if (trace.is_of_other_vendor) return;
  if (summary.overlaps > 0) {
    summary.findings.push_back(
        make_finding(kind::kTimestampOverlap, std::nullopt,
                     fmt::format("Overlap in {} of {} kernels; the worst is {}", summary.overlaps,
                                 summary.kernels, worst_overlap)));
  }
  if (reversed > 0) {
    summary.findings.push_back(
        make_finding(kind::kTimestampReversed, std::nullopt,
                     fmt::format("Negative duration in {} of {} kernels, such as {}", reversed,
                                 summary.kernels, first_reversed)));
  }
}

// Visits the spans of several sorted tracks in order of start.
template <class Visit>
void merge_tracks(const std::vector<const Spans*>& tracks, Visit visit) {
  using Range = std::pair<Spans::const_iterator, Spans::const_iterator>;
  const auto later = [](const Range& a, const Range& b) { return a.first->start > b.first->start; };
  std::priority_queue<Range, std::vector<Range>, decltype(later)> ranges(later);
  for (const Spans* spans : tracks) ranges.emplace(spans->begin(), spans->end());
  while (!ranges.empty()) {
    auto [next, end] = ranges.top();
    ranges.pop();
    visit(*next);
    if (++next != end) ranges.emplace(next, end);
  }
}

void measure_idle(const Trace& trace, const std::vector<const Spans*>& tracks, GpuActivity& gpu) {
  const GpuSpan* last_to_end = nullptr;
  int64_t origin = 0;
  auto& gaps = gpu.longest_gaps;
  merge_tracks(tracks, [&](const GpuSpan& span) {
    if (last_to_end == nullptr) origin = span.start;
    const int64_t gap = span.start - origin - gpu.span_ns;
    if (gap > 0) {
      gpu.idle_ns += gap;
      const auto shorter =
          std::ranges::find_if(gaps, [&](const IdleGap& kept) { return kept.duration_ns < gap; });
      if (shorter != gaps.end() || gaps.size() < kGapsKept) {
        gaps.insert(shorter,
                    {gpu.span_ns, gap, trace.names[last_to_end->name], trace.names[span.name]});
        gaps.resize(std::min(gaps.size(), kGapsKept));
      }
    }
    const int64_t end = std::max(span.start, span.end()) - origin;
    if (end >= gpu.span_ns) {
      gpu.span_ns = end;
      last_to_end = &span;
    }
  });
  if (gpu.span_ns > 0) gpu.idle_share = static_cast<double>(gpu.idle_ns) / gpu.span_ns;
}

void add_notes(const Trace& trace, TraceSummary& summary) {
  constexpr double kMostlyIdle = 0.5;
  if (trace.is_of_other_vendor) {
    summary.notes.emplace_back(
        "The trace is of another vendor's GPU, so its timestamps are not judged.");
  }
  if (std::ranges::any_of(summary.gpus,
                          [](const GpuActivity& gpu) { return gpu.idle_share > kMostlyIdle; })) {
    summary.notes.emplace_back(
        "A GPU was idle for most of this trace, so it waited for the host or the program. "
        "`gpuqual run --filter 'SmallModels.*:AdamW.*'` tells whether the node is the cause.");
  }
}

}  // namespace

TraceSummary analyse(const Trace& trace) {
  TraceSummary summary;
  check_timestamps(trace, summary);
  for (auto track = trace.tracks.begin(); track != trace.tracks.end();) {
    const std::string& pid = track->first.pid;
    GpuActivity gpu{.pid = printable(pid)};
    std::vector<const Spans*> tracks;
    for (; track != trace.tracks.end() && track->first.pid == pid; ++track) {
      tracks.push_back(&track->second);
      if (track->first.kernels) gpu.kernels += track->second.size();
    }
    measure_idle(trace, tracks, gpu);
    summary.gpus.push_back(std::move(gpu));
  }
  add_notes(trace, summary);
  return summary;
}

}  // namespace gpuqual::diagnosis
