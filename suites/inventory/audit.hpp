// What the passive checks of the inventory find. Each looks at the whole node, through sysfs alone.
#pragma once

#include <functional>
#include <set>

#include "core/model/inventory.hpp"
#include "core/node/sysfs.hpp"
#include "core/profiles/profile.hpp"

namespace gpuqual {

struct Flaw {
  std::optional<std::string> pci;  // none if no one GPU is to blame
  std::string message;
  bool fails = true;         // or only warns
  bool whole_device = true;  // or only the partition at `pci`
};

// Devices are named by Gpu::device_pci().
struct Audit {
  std::vector<Flaw> flaws;
  std::set<std::string> judged;
  TextMap left_out;  // by device, why some or all of the audit does not apply
  TextMap unread;    // by device, what applies and could not be read

  void judge(const Gpu& gpu) { judged.insert(gpu.device_pci()); }
  void leave_out(const Gpu& gpu, const std::string& why) { left_out[gpu.device_pci()] = why; }
  void fail(const Gpu& gpu, const std::string& what) { add(gpu, what, true); }
  void warn(const Gpu& gpu, const std::string& what) { add(gpu, what, false); }
  // `what` goes on from "GPU 3".
  void add(const Gpu& gpu, const std::string& what, bool fails);

  // The part that concerns `gpus`. A device's flaw goes to the first of its partitions among them.
  Audit concerning(const std::vector<Gpu>& gpus) const;
};

constexpr const char* kNoSibling = "no other GPU is of its model";

// One GPU for each device, in groups with the same device id and revision. These need not be like
// GPUs: the audits are there to find those of one model that differ.
std::vector<std::vector<Gpu>> devices_by_model(const std::vector<Gpu>& gpus);

Audit audit_partitions(const Inventory& node);
Audit audit_siblings(const Inventory& node);
Audit audit_firmware(const Inventory& node);
Audit audit_pcie_links(const Inventory& node, const sysfs::Path& root = "/");
Audit audit_xgmi(const Inventory& node, const Profiles& profiles, const sysfs::Path& root = "/");
Audit audit_bars(const Inventory& node, const sysfs::Path& root = "/");
Audit audit_pcie_atomics(const Inventory& node);
Audit audit_numa(const Inventory& node, const sysfs::Path& root = "/");

// Adds to an audit of the topology: the devices of an MI300-class hive must have links up, and as
// many as each other. `links_up` asks one of them.
void audit_live_xgmi(Audit& audit, const Inventory& node,
                     const std::function<std::optional<int>(const Gpu&)>& links_up);

}  // namespace gpuqual
