#include "tests/fuzz/system_text.hpp"

#include <fmt/format.h>

#include <cstring>
#include <set>

#include "core/base/clock.hpp"
#include "core/base/json.hpp"
#include "core/base/text.hpp"
#include "core/model/pci_address.hpp"
#include "core/node/amd_inventory.hpp"
#include "core/node/driver_version.hpp"
#include "core/node/error_counters.hpp"
#include "core/node/facts.hpp"
#include "core/node/gpu_users.hpp"
#include "core/node/host_memory.hpp"
#include "core/node/memory/memory_file.hpp"
#include "core/node/metrics_table.hpp"
#include "core/node/numa.hpp"
#include "core/node/power/control_files.hpp"
#include "core/node/power/state_folder.hpp"
#include "core/node/power/throttle.hpp"
#include "core/profiles/architecture.hpp"
#include "monitor/sources/amd/sensor_files.hpp"
#include "runner/fleet/slurm.hpp"
#include "suites/host/amd/host_settings.hpp"
#include "suites/inventory/audit.hpp"
#include "tests/fuzz/parsers.hpp"
#include "tests/support/made_up_node.hpp"

namespace gpuqual::test {
namespace {

const TextMap kDeviceFiles = {
    {"aer_dev_correctable", "RxErr 0\nBadTLP 2\nTOTAL_ERR_COR 2"},
    {"gpu_busy_percent", "7"},
    {"hwmon/hwmon0/power1_cap", "500000000"},
    {"hwmon/hwmon0/power1_cap_min", "0"},
    {"mem_info_vram_used", "11030528"},
    {"pcie_replay_count", "0"},
    {"power_dpm_force_performance_level", "manual"},
    {"pp_dpm_sclk", "0: 500Mhz\n1: 800Mhz *\n2: 1700Mhz"},
    {"pp_od_clk_voltage", "OD_SCLK:\n0: 500Mhz\n1: 1700Mhz"},
    {"ras/gpu_vram_bad_pages", "0x0001a2b3 : 0x00001000 : R\n0x0001a2b4 : 0x00001000 : P"},
    {"ras/umc_err_count", "ue: 0\nce: 2\nde: 0"}};

const TextMap kHostFiles = {{"proc/meminfo", "MemTotal: 900 kB\nMemAvailable: 800 kB\n"},
                            {"proc/self/cgroup", "0::/job\n"},
                            {"proc/sys/kernel/numa_balancing", "0\n"},
                            {"proc/sys/kernel/osrelease", "6.8.0-45-generic\n"},
                            {"sys/fs/cgroup/job/memory.current", "1000\n"},
                            {"sys/fs/cgroup/job/memory.max", "400000\n"},
                            {"sys/fs/cgroup/job/memory.stat", "anon 5\ninactive_file 100\n"},
                            {"sys/module/amdgpu/parameters/bad_page_threshold", "-1\n"},
                            {"sys/module/amdgpu/version", "6.10.5\n"}};

class HealthyFiles {
 public:
  HealthyFiles() {
    for (const auto& [file, text] : kDeviceFiles) node_.write(0, file, text);
    for (const auto& [file, text] : kHostFiles) node_.root().write(file, text);
    for (const auto& file : std::filesystem::recursive_directory_iterator(node_.path())) {
      if (!file.is_regular_file()) continue;
      texts[file.path().lexically_relative(node_.path())] = bytes_of(file.path());
    }
  }

  const Scratch& root() { return node_.root(); }

  TextMap texts;  // by path

 private:
  MadeUpNode node_{3, kMi250};
};

HealthyFiles& healthy_files() {
  static HealthyFiles files;
  return files;
}

TextMap sections_of(const std::string& bytes) {
  TextMap sections;
  std::string path;
  for (const std::string& line : split(bytes, "\n")) {
    if (line.starts_with('@')) {
      path = line.substr(1);
    } else if (healthy_files().texts.contains(path)) {
      sections[path] += line + '\n';
    }
  }
  return sections;
}

void read_files_of(const Gpu& gpu, const Inventory& node, const sysfs::Path& root) {
  for (const ErrorCounts& counts :
       {read_amdgpu_counters(gpu, root), read_aer_counters(gpu, root)}) {
    for (const auto& [name, count] : counts) {
      must(count.value_or(0) >= 0, "a count is not negative");
    }
  }
  must(retirement_threshold(gpu, node, root).value_or(0) >= 0, "a threshold is not negative");
  must(read_ownerless_vram(gpu, node.gpus, root).bytes.value_or(0) >= 0, "a size is not negative");
  for (const auto& [name, value] : facts_of(gpu, node, built_in_profiles(), root)) {
    must(!name.empty(), "a fact has a name");
  }

  const sysfs::Path device = sysfs::pci_device(gpu.device_pci(), root);
  const SensorFiles sensors(device);
  must(sensors.clock_mhz("pp_dpm_sclk").value_or(0) >= 0, "a clock is not negative");
  must(sensors.busy_percent().value_or(0) <= 100, "a GPU is at most fully busy");
  const PowerControls controls =
      ControlFiles(device, architecture_of(gpu.gfx).has_stepless_clock).read();
  for (const Control control :
       {Control::kLevel, Control::kEngineClock, Control::kDeterminism, Control::kCap}) {
    for (const PowerSettings& settings : settings_to_try(control, controls)) {
      must(controls.permit(settings), "only what can be undone is tried");
      must(settings.cap_watts.value_or(1) > 0 && settings.clock_limit_mhz.value_or(1) > 0,
           "no cap or clock of zero is tried");
    }
  }
}

void read_node(const sysfs::Path& root) {
  const Inventory node = read_amd_inventory(built_in_profiles(), root);
  must(!node.gpus.empty() || node.why_no_gpus, "a node without GPUs says why");
  must(!node.gpus.empty() || !node.absent.empty(), "GPUs on the bus do not vanish");
  const Inventory sent = Json::parse(dump(Json(node)));
  must(sent.gpus.size() == node.gpus.size(), "the inventory survives the socket");

  std::set<int> numbers;
  for (const Gpu& gpu : node.gpus) {
    must(numbers.insert(gpu.index).second, "no two GPUs share a number");
    read_files_of(gpu, node, root);
  }
  for (const Audit& audit :
       {audit_partitions(node), audit_siblings(node), audit_firmware(node),
        audit_pcie_links(node, root), audit_xgmi(node, built_in_profiles(), root),
        audit_bars(node, root), audit_pcie_atomics(node), audit_numa(node, root)}) {
    for (const Flaw& flaw : audit.concerning(node.gpus).flaws) {
      must(!flaw.message.empty(), "a flaw has a message");
    }
  }
  harmful_parameters(node.amdgpu_parameters);
  driver_version(node);
  available_host_bytes(root);
}

template <class Field>
void put_field(std::string& table, size_t offset, Field value) {
  std::memcpy(table.data() + offset, &value, sizeof value);
}

}  // namespace

bool feed_sysfs(const std::string& bytes) {
  static TextMap replaced;
  HealthyFiles& files = healthy_files();
  for (const auto& [path, text] : replaced) files.root().write(path, files.texts.at(path));
  replaced = sections_of(bytes);
  for (const auto& [path, text] : replaced) files.root().write(path, text);
  read_node(files.root().path());
  return !replaced.empty();
}

Samples sysfs_samples() {
  constexpr size_t kFilesEach = 4;
  Samples samples;
  size_t count = 0;
  for (const auto& [path, text] : healthy_files().texts) {
    if (count++ % kFilesEach == 0) samples.emplace_back();
    samples.back() += fmt::format("@{}\n{}\n", path, text);
  }
  return samples;
}

bool feed_metrics(const std::string& table) {
  ThrottleReader reader;
  const std::optional<Throttle> first = reader.read(table);
  const std::optional<Throttle> second = reader.read(table);
  must(first ? first == second : second.value_or(Throttle{}) == Throttle{},
       "counters that stand still show no throttling");
  must(xgmi_ports(table).value_or(XgmiPorts()).up <= 8, "a GPU has eight xGMI ports");
  return second.has_value();
}

Samples metrics_samples() {
  Samples tables;
  for (const int revision : {3, 6, 7, 8, 9}) {
    std::string& table = tables.emplace_back(256, '\0');
    table[2] = 1;
    table[3] = static_cast<char>(revision);
  }
  // Version 1.9: attributes 10 to 14, each one value of 32 bits.
  for (uint64_t place = 0; place < 5; ++place) {
    put_field<uint64_t>(tables.back(), 8 + 12 * place, 4 << 20 | (10 + place) << 10 | 1);
  }
  return tables;
}

bool feed_words(const std::string& text) {
  const auto version = parse_version(text);
  must(!version || std::ranges::min(*version) >= 0, "a version is not negative");
  const auto address = full_pci_address(text);
  must(!address || full_pci_address(*address) == address, "an address can be given again");
  const auto time = parse_utc(text);
  must(!time || !utc_text(*time).empty(), "a date can be written");
  const int gpus = fleet::count_gpus(text);
  must(gpus >= 0, "a count of GPUs is not negative");
  const cpu_set_t cpus = parse_cpu_list(text);
  return version || address || time || gpus > 0 || CPU_COUNT(&cpus) > 0;
}

Samples word_samples() {
  return {"6.8.0-45-generic", "0000:C3:00.0", "2026-01-31T12:00:00Z", "0-31,64-95",
          "gpu:mi210:4(S:0-1),gpu:mi100:2,shard:8"};
}

bool feed_power_record(const std::string& bytes) {
  const PackageLock lock(workplace() / "state", "0000:03:00");
  const std::string file = stored("state/0000:03:00.json", bytes);
  std::filesystem::permissions(file, std::filesystem::perms::owner_all);
  const auto record = unless_refused([&] { return lock.read_record().value(); });
  if (!record) return false;
  must(full_pci_address(record->pci) == record->pci, "a record names a PCI device");
  must(record->original.cap_watts.value_or(0) >= 0, "a cap is not negative");
  lock.write_record(*record);
  must(lock.read_record().value().original == record->original, "a record can be stored again");
  return true;
}

bool feed_node_memory(const std::string& bytes) {
  stored("node.json", bytes);
  auto memory =
      unless_refused([] { return MemoryFile(workplace().path(), "node").read().value(); });
  if (!memory) return false;
  Inventory node{{Gpu{.pci = "0000:03:00.0"}}};
  node.absent = memory->meet(node, "5d1c", 1e9, workplace().path());
  node.number_gpus();
  memory->take_counts("0000:03:00.0", {{"umc.uncorrectable", 1}, {kReplayCounter, 99}}, 1e9);
  memory->acknowledge();
  must(memory->meet(node, "5d1c", 1e9, workplace().path()).empty(),
       "an accepted node lacks no GPU");
  return true;
}

Samples node_memory_samples() {
  return {read_text(GPUQUAL_SOURCE_DIR "/tests/core/node/memory-1.json").value()};
}

Samples power_record_samples() {
  return {R"({"version": 1, "boot_id": "5d1c", "pci": "0000:03:00.0", "stepless": true,
 "original": {"level": "manual", "clock_limit_mhz": 1020, "cap_watts": 300}})"};
}

}  // namespace gpuqual::test
