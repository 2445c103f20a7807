#include "runner/ctest/test_record.hpp"

#include "core/base/files.hpp"
#include "core/base/json.hpp"
#include "runner/ctest/ctest.hpp"

namespace gpuqual::ctest {
namespace {

constexpr const char* kRecordFile = "ctest.json";

std::string fingerprint_of_list(const std::filesystem::path& folder) {
  const std::optional<std::string> list = read_text(folder / kTestList);
  if (!list) throw std::runtime_error("cannot read " + (folder / kTestList).string());
  return std::to_string(std::hash<std::string>()(*list));
}

std::string present_start() {
  const char* start = getenv(kStartVariable);
  return start != nullptr ? start : "";
}

}  // namespace

void save_record(const std::filesystem::path& folder, const std::string& name,
                 const std::vector<std::string>& options) {
  const Json record{
      {"list", fingerprint_of_list(folder)}, {"start", present_start()}, {"options", options}};
  write_whole(folder / kResults / name / kRecordFile,
              [&](std::ostream& out) { out << dump(record) << '\n'; });
}

std::vector<TestRecord> read_records(const std::filesystem::path& folder) {
  const std::string list = fingerprint_of_list(folder);
  std::vector<TestRecord> records;
  for (const std::filesystem::path& results : list_folder(folder / kResults)) {
    const std::optional<std::string> text = read_text(results / kRecordFile);
    if (!text) continue;
    const Json record = Json::parse(*text, nullptr, /*allow_exceptions=*/false);
    if (!record.is_object()) {
      throw std::runtime_error((results / kRecordFile).string() +
                               " is damaged; run its test again");
    }
    if (record.value("list", "") != list) continue;
    records.push_back({results.filename(), record.at("options"),
                       record.at("start") == present_start(), read_run(results)});
  }
  return records;
}

}  // namespace gpuqual::ctest
