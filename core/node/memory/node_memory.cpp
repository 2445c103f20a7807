#include "core/node/memory/node_memory.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <list>
#include <utility>

#include "core/base/clock.hpp"
#include "core/base/json.hpp"
#include "core/model/pci_address.hpp"

namespace gpuqual {
namespace {

struct LoggedKind {
  const FindingKind& kind;
  bool can_recover;
  Severity least = Severity::kFail;
};

// What a program can cause by its own bugs, such as a page fault, is not here. Nor is what the
// node still shows, such as a GPU that did not start, or corrected errors, which are counted.
constexpr LoggedKind kRememberedKinds[] = {{kind::kGpuReset, true},
                                           {kind::kQueuePreemption, true},
                                           {kind::kSchedulerHang, true},
                                           {kind::kDriverHang, true},
                                           {kind::kSriovMailbox, true},
                                           {kind::kSmuTimeout, true},
                                           {kind::kIommuFault, true},
                                           {kind::kThermal, true, Severity::kWarn},
                                           {kind::kResetFailed, false},
                                           {kind::kDriverCrash, false},
                                           {kind::kResumeFailed, false},
                                           {kind::kDeviceLost, false},
                                           {kind::kRasUncorrectable, false},
                                           {kind::kPcieAer, false},
                                           {kind::kXgmi, false}};

std::string to_the_second(double unix_seconds) {
  return utc_text(unix_seconds).substr(0, 19) + 'Z';
}

// The first of a kind and severity stands for all.
void add_incident(std::vector<Incident>& incidents, Finding finding, bool can_recover, double now) {
  const bool is_known = std::ranges::any_of(incidents, [&](const Incident& other) {
    return other.finding.kind == finding.kind && other.finding.severity >= finding.severity;
  });
  if (!is_known) incidents.push_back({std::move(finding), to_the_second(now), can_recover});
}

std::list<KnownDevice> devices_on_bus(const Inventory& node) {
  std::map<std::string, KnownDevice> found;
  for (const Gpu& gpu : node.gpus) {
    const KnownDevice first{gpu.device_pci(), "", gpu.device_id, 0};
    KnownDevice& device = found.try_emplace(gpu.device_pci(), first).first->second;
    if (gpu.partition == 0) device.unique_id = gpu.unique_id;
    ++device.partitions;
  }
  for (const AbsentGpu& gpu : node.absent) {
    if (gpu.is_gone || gpu.is_for_guest) continue;
    const bool is_function = found.contains(first_function(gpu.pci));
    const std::string pci = is_function || gpu.is_partition ? first_function(gpu.pci) : gpu.pci;
    found.try_emplace(pci, KnownDevice{.pci = pci, .partitions = 0}).first->second.partitions +=
        gpu.numbers;
  }
  std::list<KnownDevice> devices;
  for (const auto& [pci, device] : found) devices.push_back(device);
  return devices;
}

// Only retired pages are kept by the card; the driver counts all else from its own start.
void forget_counts_of_last_boot(KnownDevice& device) {
  const auto is_volatile = [](const auto& entry) { return entry.first != kRetiredPageCounter; };
  std::erase_if(device.counts, is_volatile);
  std::erase_if(device.accepted, is_volatile);
}

void update_device(KnownDevice& known, const KnownDevice& present) {
  // Some drivers give a device another id in another partition mode.
  const bool is_another_card = !known.unique_id.empty() && !present.unique_id.empty() &&
                               known.unique_id != present.unique_id &&
                               known.partitions == present.partitions;
  if (is_another_card) known = present;
  known.pci = present.pci;
  known.partitions = present.partitions;
  known.is_gone = false;
  // A device that is withheld from this process shows neither.
  if (!present.unique_id.empty()) known.unique_id = present.unique_id;
  if (present.device_id != 0) known.device_id = present.device_id;
  for (Incident& incident : known.incidents) incident.finding.pci = known.pci;
}

}  // namespace

Finding Incident::as_reported() const {
  Finding reported = finding;
  reported.message =
      fmt::format("{}; noticed on {}, and it counts until {}`gpuqual acknowledge`", finding.message,
                  noticed, can_recover ? "the GPU passes `gpuqual run`, or until " : "");
  return reported;
}

std::vector<AbsentGpu> NodeMemory::meet(const Inventory& node, const std::string& boot, double now,
                                        const sysfs::Path& root) {
  if (std::exchange(boot_id, boot) != boot) {
    log = {};
    std::ranges::for_each(devices, forget_counts_of_last_boot);
  }

  std::list<KnownDevice> unmet = devices_on_bus(node);
  for (KnownDevice& known : devices) known.is_gone = true;
  // By id first, since the loss of one GPU can move the others to new addresses.
  for (const auto key : {&KnownDevice::unique_id, &KnownDevice::pci}) {
    for (KnownDevice& known : devices) {
      const auto present = std::ranges::find(unmet, known.*key, key);
      if (!known.is_gone || (known.*key).empty() || present == unmet.end()) continue;
      update_device(known, *present);
      unmet.erase(present);
    }
  }
  for (KnownDevice& known : devices) {
    if (!known.is_gone) continue;
    // NVML does not list the GPUs that a cgroup hides, and amdgpu need not have taken a Radeon.
    if (device_at(known.pci) == nullptr &&
        read_count(sysfs::pci_device(known.pci, root) / "device") == known.device_id) {
      known.is_gone = false;
    } else if (!unmet.empty()) {  // the node has as many as before, at other addresses
      update_device(known, unmet.front());
      unmet.pop_front();
    }
  }
  if (!unmet.empty()) is_acknowledged = false;
  devices.insert(devices.end(), unmet.begin(), unmet.end());

  std::vector<AbsentGpu> gone;
  for (KnownDevice& known : devices) {
    if (!known.is_gone) {
      known.last_seen = to_the_second(now);
      continue;
    }
    const bool address_is_taken = device_at(known.pci) != nullptr;
    gone.push_back(
        {.pci = address_is_taken ? "" : known.pci,
         .reason = fmt::format("is gone from the PCI bus; it was last seen on {}{}{}",
                               known.last_seen, address_is_taken ? " at " + known.pci : "",
                               known.unique_id.empty() ? "" : ", with the id " + known.unique_id),
         .numbers = known.partitions,
         .is_gone = true});
  }
  return gone;
}

KnownDevice* NodeMemory::device_at(const std::string& pci) {
  const auto found = std::ranges::find_if(
      devices, [&](const KnownDevice& device) { return !device.is_gone && device.pci == pci; });
  return found == devices.end() ? nullptr : &*found;
}

void NodeMemory::take_counts(const std::string& pci, const ErrorCounts& counts, double now) {
  KnownDevice* device = device_at(pci);
  if (device == nullptr) return;
  const double minutes = (now - std::exchange(device->counted_at, now)) / 60;
  for (const auto& [name, count] : counts) {
    if (!count) continue;
    const CounterMeaning meaning = meaning_of_counter(name);
    // Enumeration leaves PCIe errors, and wear leaves the others, so a first count is no news.
    // An uncorrectable error is, since a reboot would wipe its count.
    const bool is_fatal = meaning.severity == Severity::kFail && !is_pcie_counter(name);
    int64_t& known = device->counts.try_emplace(name, is_fatal ? 0 : *count).first->second;
    if (*count < known) {  // a reset or a reload of the driver has set it back
      known = name == kRetiredPageCounter ? *count : 0;
      device->accepted.erase(name);
    }
    const int64_t before = std::exchange(known, *count);
    const std::optional<Severity> severity = meaning.severity_of(*count - before, minutes);
    if (!severity) continue;
    add_incident(device->incidents,
                 make_finding(meaning.finding, pci,
                              fmt::format("the {} count rose from {} to {}", name, before, *count),
                              severity),
                 meaning.judged_by_rate || meaning.finding == kind::kRasCorrectable.name, now);
  }
}

void NodeMemory::take_logged(const Finding& finding, double now) {
  for (const LoggedKind& remembered : kRememberedKinds) {
    if (remembered.kind != finding.kind || finding.severity < remembered.least) continue;
    KnownDevice* device = finding.pci ? device_at(*finding.pci) : nullptr;
    if (finding.pci && device == nullptr) return;  // one that is gone is reported as that
    add_incident(device != nullptr ? device->incidents : incidents,
                 make_finding(remembered.kind, finding.pci,
                              "the kernel log has: " + finding.message, finding.severity),
                 remembered.can_recover, now);
  }
}

void NodeMemory::acknowledge() {
  std::erase_if(devices, [](const KnownDevice& device) { return device.is_gone; });
  for (KnownDevice& device : devices) {
    device.accepted = device.counts;
    device.incidents.clear();
  }
  incidents.clear();
  is_acknowledged = true;
}

GPUQUAL_JSON_FIELDS(Incident, finding, noticed, can_recover)
GPUQUAL_JSON_FIELDS(KnownDevice, pci, unique_id, device_id, partitions, last_seen, is_gone, counts,
                    counted_at, accepted, incidents)
GPUQUAL_JSON_FIELDS(LogPosition, sequence, microseconds)
GPUQUAL_JSON_FIELDS(NodeMemory, boot_id, log, is_acknowledged, devices, incidents)

}  // namespace gpuqual
