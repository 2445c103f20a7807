// Reads the GPU's work out of a PyTorch (Kineto) or other Chrome-format trace.
#pragma once

#include <compare>
#include <cstdint>
#include <deque>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "diagnosis/input.hpp"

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
};

// Whether input that starts like this is one JSON document, rather than a log.
bool is_json_document(std::string_view first_block);

// Throws std::runtime_error unless the input is a whole, valid trace.
Trace read_trace(Input& input);

}  // namespace gpuqual::diagnosis
