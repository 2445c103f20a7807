// The formats of traces. Each reader throws std::runtime_error unless its input is whole and valid.
#pragma once

#include <string_view>

#include "diagnosis/input.hpp"
#include "diagnosis/traces/json_reader.hpp"
#include "diagnosis/traces/trace.hpp"

namespace gpuqual::diagnosis {

// Whether input that starts like this is one JSON document, rather than a log.
bool is_json_document(std::string_view first_block);
// PyTorch's and other Chrome-format traces, rocprof v1's among them, and rocprofv3's own JSON.
Trace read_json_trace(Input& input);
// The value of the key "rocprofiler-sdk-tool".
void read_rocprofv3_processes(JsonReader& json, TraceBuilder& trace);

// Whether its first line is the heading of one of rocprof's tables.
bool is_profiler_csv(std::string_view first_block);
Trace read_csv_trace(Input& input);

// The SQLite files of rocprofv3 (rocpd) and of rocprof v1.
Trace read_database_trace(const Input& input);

}  // namespace gpuqual::diagnosis
