// Explains a log or a trace, as text or as JSON.
#pragma once

#include <ostream>
#include <string>

namespace gpuqual {

// Reads a log or a profiler trace, plain or gzip, from a file or from standard input ("-").
// Returns 1 if it finds something; else 0, or 3 if the input gives no answer. Throws
// std::runtime_error, with nothing written, for input that cannot be read or is neither.
int diagnose(const std::string& path_or_dash, bool json, std::ostream& out);

}  // namespace gpuqual
