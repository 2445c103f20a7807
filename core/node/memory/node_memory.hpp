// What gpuqual remembers of a node from one run to the next. docs/node-memory.md has the rules.
#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "core/model/inventory.hpp"
#include "core/node/error_counters.hpp"

namespace gpuqual {

// Something that went wrong, and that counts until it is cleared.
struct Incident {
  Finding finding;
  std::string noticed;       // UTC
  bool can_recover = false;  // a passing active run clears it; otherwise only a person does

  // The finding, with its date and the way to clear it.
  Finding as_reported() const;
};

struct KnownDevice {
  using Counts = std::map<std::string, int64_t>;

  std::string pci;
  std::string unique_id;  // empty if it has none
  int device_id = 0;
  int partitions = 1;
  std::string last_seen;  // UTC
  bool is_gone = false;
  Counts counts;          // at the last look
  double counted_at = 0;  // in seconds since 1970
  Counts accepted;
  std::vector<Incident> incidents;
};

// The last record of the kernel log that was read.
struct LogPosition {
  int64_t sequence = -1;
  int64_t microseconds = -1;
};

struct NodeMemory {
  std::string boot_id;
  LogPosition log;
  bool is_acknowledged = false;  // a person has accepted this set of GPUs
  std::vector<KnownDevice> devices;
  std::vector<Incident> incidents;  // those for which the log names no GPU

  // Brings the boot and the devices up to date. Returns the devices that are gone, which it keeps.
  std::vector<AbsentGpu> meet(const Inventory& node, const std::string& boot, double now,
                              const sysfs::Path& root = "/");

  // Each of these keeps what is the node's own trouble as an incident.
  void take_counts(const std::string& pci, const ErrorCounts& counts, double now);
  void take_logged(const Finding& finding, double now);

  // Null if there is none at this address.
  KnownDevice* device_at(const std::string& pci);

  // Forgets the devices that are gone and all incidents, and accepts the counts.
  void acknowledge();
};

GPUQUAL_DECLARE_JSON(Incident);
GPUQUAL_DECLARE_JSON(KnownDevice);
GPUQUAL_DECLARE_JSON(LogPosition);
GPUQUAL_DECLARE_JSON(NodeMemory);

}  // namespace gpuqual
