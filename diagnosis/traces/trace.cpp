#include "diagnosis/traces/trace.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>
#include <set>

#include "core/base/text.hpp"

namespace gpuqual::diagnosis {
namespace {

constexpr size_t kMaxTracks = 1 << 14;
constexpr size_t kMaxNames = 1 << 16;
constexpr WideTime kMaxDuration = (WideTime{1} << 47) - 1;  // 39 hours
constexpr WideTime kMaxStart = WideTime{1} << 61;           // 73 years

}  // namespace

WideTime whole_nanoseconds(std::string_view field, std::string_view text) {
  uint64_t value = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
  if (error != std::errc() || end != text.data() + text.size()) {
    throw BadTrace(fmt::format("a GPU event's {} is '{}', which is not a count of nanoseconds",
                               field, printable(text)));
  }
  return value;
}

void TraceBuilder::add(const TrackId& track, WideTime start, WideTime duration,
                       const std::string& name) {
  if (trace_.tracks.empty()) origin_ = start;
  if (start - origin_ > kMaxStart || origin_ - start > kMaxStart) {
    throw BadTrace("GPU events lie more than 73 years apart");
  }
  if (duration > kMaxDuration || -duration > kMaxDuration) {
    throw BadTrace("a GPU event lasts more than 39 hours");
  }
  trace_.tracks[track].push_back(
      {static_cast<int64_t>(start - origin_), static_cast<int64_t>(duration), name_index(name)});
  if (trace_.tracks.size() > kMaxTracks) {
    throw BadTrace(fmt::format("it has more than {} GPU tracks", kMaxTracks));
  }
}

void TraceBuilder::add_copy_between(const std::string& from, const std::string& to, WideTime start,
                                    WideTime duration) {
  has_copies_between_ = true;
  add({from, "copies", false}, start, duration, "(copy)");
  if (to != from) add({to, "copies", false}, start, duration, "(copy)");
}

uint16_t TraceBuilder::name_index(const std::string& name) {
  if (const auto known = indices_.find(name); known != indices_.end()) return known->second;
  if (trace_.names.size() == kMaxNames) return 0;
  trace_.names.push_back(printable(name) + (name.size() >= kKeptNameBytes ? "..." : ""));
  return indices_[name] = trace_.names.size() - 1;
}

Trace TraceBuilder::finish() {
  if (has_copies_between_) {
    std::set<std::string> gpus;
    for (const auto& [id, spans] : trace_.tracks) {
      if (id.kernels) gpus.insert(id.pid);
    }
    std::erase_if(trace_.tracks,
                  [&](const auto& track) { return !gpus.contains(track.first.pid); });
  }
  for (auto& [id, spans] : trace_.tracks) {
    std::ranges::sort(spans, [](const GpuSpan& a, const GpuSpan& b) {
      return a.start != b.start ? a.start < b.start : a.duration < b.duration;
    });
  }
  return std::move(trace_);
}

bool is_rocprof_v1_kernel(std::string_view name) {
  for (const char* other : {"CopyHostTo", "CopyDeviceTo", "FillBuffer", "Marker", "<barrier"}) {
    if (name.starts_with(other)) return false;
  }
  return true;
}

}  // namespace gpuqual::diagnosis
