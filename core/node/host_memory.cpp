#include "core/node/host_memory.hpp"

#include <algorithm>
#include <limits>

#include "core/base/text.hpp"

namespace gpuqual {
namespace {

uint64_t kernel_available_bytes(const sysfs::Path& meminfo) {
  for (const std::string& line : split(read_text(meminfo).value_or(""), "\n")) {
    const std::vector<std::string> words = split(line, " ");
    if (words.size() == 3 && words[0] == "MemAvailable:") {
      return parse_number(words[1]).value_or(0) * 1024;
    }
  }
  return 0;
}

// A cgroup is charged for its page cache, which fills it, and which the kernel drops on demand.
uint64_t idle_cache_bytes(const sysfs::Path& folder) {
  const auto words = split(read_text(folder / "memory.stat").value_or(""), " \n");
  // In version 1, only the first includes the cgroups below.
  for (const char* key : {"total_inactive_file", "inactive_file"}) {
    const auto found = std::ranges::find(words, key);
    if (words.end() - found > 1) return parse_number(found[1]).value_or(0);
  }
  return 0;
}

uint64_t bytes_left_in_cgroup(const sysfs::Path& folder) {
  uint64_t left = std::numeric_limits<uint64_t>::max();
  for (const auto& [limit_file, usage_file] :
       {std::pair{"memory.max", "memory.current"},
        {"memory.high", "memory.current"},
        {"memory.limit_in_bytes", "memory.usage_in_bytes"}}) {
    if (const auto limit = read_number(folder / limit_file)) {
      uint64_t used = read_number(folder / usage_file).value_or(0);
      used -= std::min(used, idle_cache_bytes(folder));
      left = std::min(left, *limit - std::min(*limit, used));
    }
  }
  return left;
}

// Lines are "Node 0 MemFree:  123 kB". Unlike /proc/meminfo, the file has no MemAvailable.
std::optional<uint64_t> numa_available_bytes(const sysfs::Path& node) {
  std::optional<uint64_t> bytes;
  for (const std::string& line : split(read_text(node / "meminfo").value_or(""), "\n")) {
    const std::vector<std::string> words = split(line, " ");
    if (words.size() == 5 && (words[2] == "MemFree:" || words[2] == "Inactive(file):"))
      bytes = bytes.value_or(0) + parse_number(words[3]).value_or(0) * 1024;
  }
  return bytes;
}

}  // namespace

uint64_t share_of_host_bytes(const Gpu& gpu, const std::vector<Gpu>& all, const sysfs::Path& root) {
  uint64_t share = available_host_bytes(root) / 2 / all.size();
  // Partitions that this process cannot see may be under test too.
  const auto sharers = std::max<uint64_t>(
      {1, static_cast<uint64_t>(std::ranges::count(all, gpu.numa_node, &Gpu::numa_node)),
       static_cast<uint64_t>(
           partitions_in_mode(gpu.compute_partition, gpu.device_xcds()).value_or(1))});
  for (const sysfs::Path& node : list_folder(root / "sys/devices/system/node")) {
    // Where the platform does not name the GPU's node, it may be any.
    if (gpu.numa_node >= 0 && node.filename() != "node" + std::to_string(gpu.numa_node)) continue;
    if (const auto bytes = numa_available_bytes(node); bytes && (*bytes > 0 || gpu.numa_node >= 0))
      share = std::min(share, *bytes / 2 / sharers);
  }
  return share;
}

uint64_t available_host_bytes(const sysfs::Path& root) {
  uint64_t available = kernel_available_bytes(root / "proc/meminfo");
  // Lines are ID:CONTROLLERS:PATH. Version 2 names no controller, and has no folder for one.
  for (const std::string& line : split(read_text(root / "proc/self/cgroup").value_or(""), "\n")) {
    const size_t controllers = line.find(':') + 1;
    const size_t path = line.find(':', controllers);
    if (path == std::string::npos) continue;
    sysfs::Path folder = root / "sys/fs/cgroup" / line.substr(controllers, path - controllers);
    available = std::min(available, bytes_left_in_cgroup(folder));
    for (const std::string& level : split(line.substr(path + 1), "/")) {
      folder /= level;
      available = std::min(available, bytes_left_in_cgroup(folder));
    }
  }
  return available;
}

}  // namespace gpuqual
