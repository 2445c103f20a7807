#include "core/node/power/state_folder.hpp"

#include <fmt/format.h>

#include <cstdlib>

#include "core/base/files.hpp"
#include "core/base/json.hpp"
#include "core/model/pci_address.hpp"

namespace gpuqual {
namespace {

namespace fs = std::filesystem;

constexpr int kRecordVersion = 1;

PowerRecord parse_record(const std::string& text) {
  const Json json = Json::parse(text);
  if (json.at("version") != kRecordVersion) {
    throw std::runtime_error(fmt::format("it has version {}, and this gpuqual knows version {}",
                                         dump(json.at("version")), kRecordVersion));
  }
  PowerRecord record{json.at("boot_id"), json.at("pci"), json.at("stepless"), json.at("original")};
  if (full_pci_address(record.pci) != record.pci) {
    throw std::runtime_error("it names no PCI address");
  }
  if (record.original == PowerSettings()) throw std::runtime_error("it holds no settings");
  if (record.original.cap_watts.value_or(0) < 0 ||
      record.original.clock_limit_mhz.value_or(0) < 0) {
    throw std::runtime_error("it holds a negative setting");
  }
  return record;
}

}  // namespace

fs::path state_folder() {
  const char* chosen = getenv("GPUQUAL_STATE_DIR");
  return chosen != nullptr && *chosen != '\0' ? chosen : "/run/gpuqual";
}

std::vector<std::string> recorded_packages(const fs::path& folder) {
  std::vector<std::string> packages;
  for (const fs::path& file : list_folder(folder)) {
    const std::string name = file.stem();
    if (file.extension() == ".json" && full_pci_address(name) == name) {
      packages.push_back(name);
    }
  }
  return packages;
}

PackageLock::PackageLock(const fs::path& folder, const std::string& package)
    : record_(folder, package, "another run of gpuqual controls the power settings of " + package) {
}

std::optional<PowerRecord> PackageLock::read_record() const {
  const std::optional<std::string> text = record_.read();
  if (!text) return std::nullopt;
  try {
    return parse_record(*text);
  } catch (const std::exception& error) {
    throw std::runtime_error(
        fmt::format("{} cannot be used: {}. Check the GPU's settings by hand, then remove the file",
                    record_.path().string(), error.what()));
  }
}

void PackageLock::write_record(const PowerRecord& record) const {
  const Json json{{"version", kRecordVersion},
                  {"boot_id", record.boot_id},
                  {"pci", record.pci},
                  {"stepless", record.stepless},
                  {"original", record.original}};
  record_.write(dump(json, 2) + '\n');
}

}  // namespace gpuqual
