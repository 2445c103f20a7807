// The work of the GPUs in a profiler's trace, whatever its format.
#pragma once

#include <compare>
#include <cstdint>
#include <deque>
#include <map>
#include <stdexcept>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

namespace gpuqual::diagnosis {

// A kernel, copy or fill, in nanoseconds. Millions are held, so it is packed into 16 bytes.
struct GpuSpan {
  int64_t start;  // from that of the first one in the file
  int64_t duration : 48;
  uint64_t name : 16;  // an index into Trace::names

  int64_t end() const { return start + duration; }
};

struct TrackId {
  std::string pid;  // the GPU
  std::string tid;  // the stream
  bool kernels;     // or copies and fills
  auto operator<=>(const TrackId&) const = default;
};

struct Trace {
  // Each sorted by start. A deque grows without the second copy that a vector would need.
  std::map<TrackId, std::deque<GpuSpan>> tracks;
  std::vector<std::string> names;
  bool is_of_other_vendor = false;
};

using WideTime = __int128_t;  // 16 digits of microseconds overflow 64 bits of nanoseconds

constexpr size_t kKeptNameBytes = 160;  // kernel names run to kilobytes

// What is wrong with a trace. Its reader adds the file and the place.
struct BadTrace : std::runtime_error {
  using std::runtime_error::runtime_error;
};

// Throws BadTrace, which names the field, unless the text is all digits.
WideTime whole_nanoseconds(std::string_view field, std::string_view text);

class TraceBuilder {
 public:
  // Throws BadTrace for what is beyond the limits of a Trace.
  void add(const TrackId& track, WideTime start, WideTime duration, const std::string& name);
  // Either end may be the host. Those that run no kernel are dropped at the finish.
  void add_copy_between(const std::string& from, const std::string& to, WideTime start,
                        WideTime duration);
  Trace finish();

 private:
  uint16_t name_index(const std::string& name);

  Trace trace_{.names = {"(unnamed)"}};
  std::unordered_map<std::string, uint16_t> indices_{{"", 0}};
  WideTime origin_ = 0;
  bool has_copies_between_ = false;
};

// The track of one of rocprof's kernels. Streams that share a queue may run side by side.
inline std::string queue_label(const std::string& process, const std::string& queue,
                               const std::string& stream) {
  return (process.empty() ? "" : "process " + process + ", ") + "queue " + queue +
         (stream.empty() ? "" : ", stream " + stream);
}

// rocprof v1 lists copies, fills and barriers among the kernels.
bool is_rocprof_v1_kernel(std::string_view name);

}  // namespace gpuqual::diagnosis
