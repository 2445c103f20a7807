// What a trace shows: kernels that overlap on one stream, and the time that each GPU stood idle.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "core/model/finding.hpp"
#include "diagnosis/traces/trace.hpp"

namespace gpuqual::diagnosis {

struct IdleGap {
  int64_t start_ns = 0;  // from the start of the GPU's first work
  int64_t duration_ns = 0;
  std::string after;
  std::string before;
};

// From the start of a GPU's first kernel, copy or fill to the end of its last, over all streams.
struct GpuActivity {
  std::string pid;
  uint64_t kernels = 0;
  int64_t span_ns = 0;
  int64_t idle_ns = 0;
  double idle_share = 0;
  std::vector<IdleGap> longest_gaps;
};

struct TraceSummary {
  uint64_t kernels = 0;
  uint64_t overlaps = 0;
  int64_t worst_overlap_ns = 0;
  std::vector<GpuActivity> gpus;
  std::vector<Finding> findings;
  std::vector<std::string> notes;  // worth knowing, but no fault
};

TraceSummary analyse(const Trace& trace);

}  // namespace gpuqual::diagnosis
