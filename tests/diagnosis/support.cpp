// What the tests of diagnosis share.
#include "tests/diagnosis/support.hpp"

#include <unistd.h>
#include <zlib.h>

#include <filesystem>
#include <fstream>
#include <sstream>

#include "core/base/json.hpp"
#include "diagnosis/diagnose.hpp"

namespace gpuqual::diagnosis {

std::string read_file(const std::string& path) {
  std::ifstream file(path, std::ios::binary);
  if (!file) throw std::runtime_error("cannot read " + path);
  std::ostringstream bytes;
  bytes << file.rdbuf();
  return bytes.str();
}

std::vector<std::vector<std::string>> read_table(const std::string& path) {
  std::vector<std::vector<std::string>> rows;
  for (const std::string& line : split(read_file(path), "\n")) rows.push_back(split(line, "\t"));
  return rows;
}

std::string gzip(std::string_view bytes) {
  const ScratchFile packed("");
  gzFile file = gzopen(packed.path().c_str(), "wb");
  gzwrite(file, bytes.data(), bytes.size());
  gzclose(file);
  return read_file(packed.path());
}

std::vector<std::string> labels(const std::vector<Finding>& findings) {
  std::vector<std::string> all;
  all.reserve(findings.size());
  for (const Finding& each : findings) all.push_back(each.kind + (each.pci ? "@" + *each.pci : ""));
  return all;
}

ScratchFile::ScratchFile(std::string_view bytes)
    : path_(std::filesystem::temp_directory_path() / "gpuqual input XXXXXX") {
  close(mkstemp(path_.data()));
  std::ofstream(path_, std::ios::binary) << bytes;
}

ScratchFile::~ScratchFile() { unlink(path_.c_str()); }

std::vector<Finding> Diagnosis::findings() const {
  if (status == 2) throw std::runtime_error(error);
  return Json::parse(output).at("findings").get<std::vector<Finding>>();
}

std::string Diagnosis::at(const std::string& pointer) const {
  if (status == 2) throw std::runtime_error(error);
  return Json::parse(output).at(Json::json_pointer(pointer)).dump();
}

Diagnosis diagnose_path(const std::string& path, bool json) {
  std::ostringstream out;
  try {
    const int status = diagnose(path, json, out);
    return {status, out.str(), ""};
  } catch (const std::runtime_error& error) {
    return {2, out.str(), error.what()};
  }
}

Diagnosis diagnose_bytes(std::string_view bytes, bool json) {
  return diagnose_path(ScratchFile(bytes).path(), json);
}

}  // namespace gpuqual::diagnosis
