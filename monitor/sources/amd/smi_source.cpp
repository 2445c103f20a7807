// Chooses between rocm-smi and amd-smi, and keeps a library that is stuck from holding up readings.
#include <algorithm>
#include <cstdlib>
#include <future>
#include <mutex>
#include <stdexcept>

#include "core/base/clock.hpp"
#include "core/model/pci_address.hpp"
#include "monitor/sources/amd/smi_library.hpp"

namespace gpuqual::monitor {
namespace {

// The partition is in bits 31:28 or in the function bits, by version; KFD has it in the latter.
std::string address_of_smi_id(uint64_t id) {
  return pci_address(id >> 32, (id & 0xffff) | (id >> 28 & 7));
}

// Asked about a device without hwmon, as a virtual function can be, rocm-smi 5 aborts.
bool has_hwmon(const std::string& pci) {
  return !list_folder(sysfs::pci_device(pci) / "hwmon").empty();
}

class SmiSource : public SensorSource {
 public:
  explicit SmiSource(std::vector<SensorChoice> candidates) : candidates_(std::move(candidates)) {}

  void await_start() override {
    begin_start();
    if (const std::string& problem = started_.get().problem; !problem.empty())
      throw std::runtime_error(problem);
  }

  TextMap versions() override {
    TextMap versions;
    const Started* started = started_by_now();
    const auto is_served = [](const auto& device) { return has_hwmon(device.first); };
    if (started != nullptr && std::ranges::any_of(started->devices, is_served))
      versions[kSensorSourceKey] = name_;
    if (const auto version = library_ ? library_->version() : std::nullopt)
      versions[name_] = *version;
    return versions;
  }

  Reading read(const Gpu& gpu, Quantity quantity) override {
    const Started* started = has_hwmon(gpu.pci) ? started_by_now() : nullptr;
    if (started == nullptr) return std::nullopt;
    const auto device = started->devices.find(gpu.pci);
    if (device == started->devices.end()) return std::nullopt;
    return library_->read(device->second, SensorFiles(sysfs::pci_device(gpu.pci)), quantity);
  }

 private:
  struct Started {
    std::map<std::string, uint32_t> devices;  // the library's number, by address
    std::string problem;
  };

  // On first use, since a start can wake a GPU.
  void begin_start() {
    std::call_once(begun_, [this] {
      const std::string problem = load_first_installed();
      deadline_ = Clock::now() + 1s;
      started_ = std::async(std::launch::async, [this, problem] {
        return library_ ? start_library() : Started{.problem = problem};
      });
    });
  }

  // Returns why the last candidate was not loaded, if none was.
  std::string load_first_installed() {
    std::string problem;
    for (const SensorChoice candidate : candidates_) {
      try {
        library_ = candidate == SensorChoice::kRocmSmi ? load_rocm_smi() : load_amd_smi();
        name_ = to_string(candidate);
        return "";
      } catch (const std::runtime_error& error) {
        problem = error.what();
      }
    }
    return problem;
  }

  Started start_library() try {
    Started started;
    for (const auto& [number, id] : library_->start())
      started.devices.emplace(address_of_smi_id(id), number);
    return started;
  } catch (const std::exception& error) {
    return {.problem = error.what()};
  }

  // A start waits for the locks of other programs, and is slow on many partitions, so sysfs serves
  // until it is over.
  const Started* started_by_now() {
    begin_start();
    return started_.wait_until(deadline_) == std::future_status::ready ? &started_.get() : nullptr;
  }

  const std::vector<SensorChoice> candidates_;
  std::once_flag begun_;
  std::unique_ptr<SmiLibrary> library_;
  std::string name_;
  Clock::time_point deadline_;
  std::shared_future<Started> started_;
};

}  // namespace

SensorSources platform_sources(SensorChoice choice) {
  using enum SensorChoice;
  if (choice == kSysfs) return {sysfs_source()};
  // All programs that use either library share a lock for each GPU, and one that is suspended may
  // keep it. Reading needs no such lock, and from ROCm 6.1.2 on this variable turns it off.
  setenv("RSMI_MUTEX_THREAD_ONLY", "1", /*overwrite=*/1);
  const auto candidates = choice == kAuto ? std::vector{kRocmSmi, kAmdSmi} : std::vector{choice};
  return {std::make_shared<SmiSource>(candidates), sysfs_source()};
}

}  // namespace gpuqual::monitor
