#include "core/node/gpu_users.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <set>
#include <thread>
#include <utility>

#include "core/base/json.hpp"
#include "core/base/text.hpp"
#include "core/node/known_agents.hpp"

namespace gpuqual {
namespace {

constexpr const char* kKfdProcesses = "sys/class/kfd/kfd/proc";
constexpr uint64_t kTrifleBytes = 64 << 20;

// Graphics and video programs use the render node alone, and KFD knows nothing of them.
int64_t vram_of_drm_clients(const std::string& pci, const sysfs::Path& root) {
  std::map<std::string, int64_t> by_client;
  for (const sysfs::Path& process : list_folder(root / "proc")) {
    if (!parse_number(process.filename().string())) continue;
    std::error_code gone;
    for (std::filesystem::directory_iterator file(process / "fd", gone), end; file != end;
         file.increment(gone)) {
      if (!read_symlink(file->path(), gone).string().starts_with("/dev/dri/")) continue;
      TextMap info;
      const auto text = read_text(process / "fdinfo" / file->path().filename());
      for (const std::string& line : split(text.value_or(""), "\n")) {
        const std::vector<std::string> words = split(line, " \t");
        if (words.size() >= 2) info[words[0]] = words[1];
      }
      if (info["drm-pdev:"] != pci) continue;
      by_client[info["drm-client-id:"]] = parse_number(info["drm-memory-vram:"]).value_or(0);
    }
  }
  int64_t kib = 0;
  for (const auto& [client, held] : by_client) kib += held;
  return kib * 1024;
}

}  // namespace

std::vector<GpuUser> read_gpu_users(const Gpu& gpu, const sysfs::Path& root) {
  std::vector<GpuUser> users;
  if (gpu.kfd_id == 0) return users;
  for (const sysfs::Path& process : list_folder(root / kKfdProcesses)) {
    GpuUser user{.pid = process.filename()};
    user.vram_bytes = read_number(process / fmt::format("vram_{}", gpu.kfd_id)).value_or(0);
    std::set<uint64_t> ids;
    for (const sysfs::Path& queue : list_folder(process / "queues")) {
      const auto id = read_number(queue / "gpuid");
      if (!id) continue;
      ++(id == gpu.kfd_id ? user.queues : user.queues_elsewhere);
      ids.insert(*id);
    }
    user.gpus_with_queues = ids.size();
    if (user.queues > 0 || user.vram_bytes > kTrifleBytes) users.push_back(user);
  }
  return users;
}

bool looks_like_agent(const GpuUser& user, size_t gpus) {
  constexpr int kMostQueues = 2;
  // ROCm 7.2 takes up to 495 MiB for a process that has nothing but those queues.
  constexpr uint64_t kMostBytes = uint64_t{640} << 20;
  return user.gpus_with_queues >= gpus && user.queues <= kMostQueues &&
         user.vram_bytes <= kMostBytes;
}

bool is_named_in(const std::vector<std::string>& names, const GpuUser& user,
                 const sysfs::Path& root) {
  constexpr size_t kLongestName = 15;  // that the kernel keeps
  return std::ranges::any_of(names, [&](const std::string& name) {
    if (const auto pid = parse_number(name)) return pid == parse_number(user.pid);
    const std::string program = sysfs::Path(name).filename();
    return read_text(root / "proc" / user.pid / "comm") == program.substr(0, kLongestName);
  });
}

// The first pid namespace has this number in every kernel.
bool shares_pids_with_host(const sysfs::Path& root) {
  std::error_code ignored;
  return read_symlink(root / "proc/self/ns/pid", ignored) == "pid:[4026531836]";
}

std::string describe(const std::vector<GpuUser>& users, const sysfs::Path& root) {
  std::vector<std::string> texts;
  for (const GpuUser& user : users) {
    const auto name = shares_pids_with_host(root)
                          ? read_text(root / "proc" / user.pid / "comm")
                          : std::optional<std::string>("by the host's count");
    texts.push_back(fmt::format("process {}{} with {} and {} MiB", user.pid,
                                name ? " (" + *name + ")" : "", counted(user.queues, "queue"),
                                user.vram_bytes >> 20));
  }
  return join_at_most(texts, 3);
}

// KFD does not count a process's page tables and migrated pages, so no sum can be drawn up while
// one is at work. An agent has next to none of either, and never leaves.
OwnerlessVram read_ownerless_vram(const Gpu& gpu, const std::vector<Gpu>& all,
                                  const sysfs::Path& root) {
  const sysfs::Path device = sysfs::pci_device(gpu.device_pci(), root);
  if (gpu.shares_host_memory()) return {.why_unknown = "the GPU has no memory of its own"};
  auto used = read_count(device / "mem_info_vram_used");
  if (!used) return {.why_unknown = "mem_info_vram_used cannot be read"};
  std::error_code unlisted;
  const std::filesystem::directory_iterator listing(root / kKfdProcesses, unlisted);
  if (unlisted) return {.why_unknown = "the driver's list of processes cannot be read"};
  for (const Gpu& part : all) {
    if (part.device_pci() != gpu.device_pci()) continue;
    std::vector<GpuUser> users;
    for (const GpuUser& user : read_gpu_users(part, root)) {
      if (is_known_agent(user, root)) {
        *used -= std::min(*used, static_cast<int64_t>(user.vram_bytes));
      } else {
        users.push_back(user);
      }
    }
    if (!users.empty()) return {.why_unknown = "the GPU is in use by " + describe(users, root)};
  }
  if (sysfs::any_connector(device, "enabled", "enabled"))
    return {.why_unknown = "the GPU drives a display"};
  if (*used <= driver_vram_allowance(gpu)) return {used};
  return {std::max<int64_t>(*used - vram_of_drm_clients(gpu.device_pci(), root), 0)};
}

// An idle MI300X, with 192 GiB, has 284 MiB in use.
int64_t driver_vram_allowance(const Gpu& gpu) {
  constexpr int64_t kLeast = 512 << 20;
  return std::max(kLeast, static_cast<int64_t>(gpu.memory_bytes / 256));
}

GPUQUAL_JSON_FIELDS(OwnerlessVram, bytes, why_unknown)

OwnerlessVram await_vram_release(const std::function<OwnerlessVram()>& read, int64_t allowed,
                                 Seconds patience) {
  constexpr Seconds kLongestWait = 15s;
  const auto began = Clock::now();
  auto last_fall = began;
  OwnerlessVram now = read();
  while (now.bytes > allowed && since(last_fall) < patience && since(began) < kLongestWait) {
    std::this_thread::sleep_for(50ms);
    const OwnerlessVram before = std::exchange(now, read());
    if (now.bytes < before.bytes) last_fall = Clock::now();
  }
  return now;
}

}  // namespace gpuqual
