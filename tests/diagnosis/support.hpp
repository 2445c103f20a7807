// What the tests of diagnosis share: the sample data, and running the command on given bytes.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "core/base/text.hpp"
#include "core/model/finding.hpp"

namespace gpuqual::diagnosis {

inline const std::string kTestData = GPUQUAL_SOURCE_DIR "/tests/diagnosis/";

std::string read_file(const std::string& path);
std::vector<std::vector<std::string>> read_table(const std::string& path);
std::string gzip(std::string_view bytes);

// "kind" or "kind@pci" of each finding, in order.
std::vector<std::string> labels(const std::vector<Finding>& findings);

// A file that lasts as long as the object.
class ScratchFile {
 public:
  explicit ScratchFile(std::string_view bytes);
  ScratchFile(const ScratchFile&) = delete;
  ScratchFile& operator=(const ScratchFile&) = delete;
  ~ScratchFile();
  const std::string& path() const { return path_; }

 private:
  std::string path_;
};

struct Diagnosis {
  int status = 0;
  std::string output;
  std::string error;  // with status 2

  std::vector<Finding> findings() const;
  // A value of the JSON output by its pointer, as in "/trace/kernels", in JSON.
  std::string at(const std::string& pointer) const;
};

Diagnosis diagnose_path(const std::string& path, bool json = true);
Diagnosis diagnose_bytes(std::string_view bytes, bool json = true);

}  // namespace gpuqual::diagnosis
