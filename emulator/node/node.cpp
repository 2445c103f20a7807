// Mapping, locking and housekeeping of a node's shared state.
#include "emulator/node/node.hpp"

#include <dlfcn.h>
#include <fcntl.h>
#include <fmt/format.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <filesystem>
#include <system_error>
#include <utility>

#include "emulator/node/clock.hpp"

namespace gpuqual::vnode {
namespace {

void make_robust(pthread_mutex_t& mutex) {
  pthread_mutexattr_t attributes;
  pthread_mutexattr_init(&attributes);
  pthread_mutexattr_setpshared(&attributes, PTHREAD_PROCESS_SHARED);
  pthread_mutexattr_setrobust(&attributes, PTHREAD_MUTEX_ROBUST);
  pthread_mutex_init(&mutex, &attributes);
  pthread_mutexattr_destroy(&attributes);
}

void lock_robust(pthread_mutex_t& mutex) {
  if (pthread_mutex_lock(&mutex) == EOWNERDEAD) pthread_mutex_consistent(&mutex);
}

bool has_died(ProcessSlot& process) {
  const int status = pthread_mutex_trylock(&process.alive);
  if (status == EBUSY) return false;
  if (status == EOWNERDEAD) pthread_mutex_consistent(&process.alive);
  pthread_mutex_unlock(&process.alive);
  return true;
}

GpuState& advanced(GpuState& gpu, double now) {
  gpu.power.advance(now);
  gpu.pm.advance(now);
  return gpu;
}

}  // namespace

// The mapping keeps the file open, and with it the lock that tells a sweep to keep away.
Node::Node(std::string directory, const std::string& file, int open_flags)
    : directory_(std::move(directory)) {
  const int fd = open(file.c_str(), open_flags | O_RDWR | O_CLOEXEC, 0600);
  const bool ready = fd >= 0 && flock(fd, LOCK_SH) == 0 &&
                     ((open_flags & O_CREAT) == 0 || ftruncate(fd, sizeof(NodeState)) == 0);
  void* const memory =
      ready ? mmap(nullptr, sizeof(NodeState), PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0)
            : MAP_FAILED;
  const int error = errno;
  close(fd);
  if (memory == MAP_FAILED) throw std::system_error(error, std::generic_category(), file);
  state_ = static_cast<NodeState*>(memory);
}

Node::Node(const std::string& directory) : Node(directory, directory + kStateFile, 0) {}

Node Node::create(const std::string& directory, const NodeConfig& config) {
  const std::string draft = directory + kStateFile + ".new";
  Node node(directory, draft, O_CREAT);
  std::filesystem::rename(draft, directory + kStateFile);

  NodeState& state = *node.state_;
  state.config = config;
  make_robust(state.mutex);
  for (ProcessSlot& process : state.processes) make_robust(process.alive);
  for (const int gpu : config.devices()) {
    state.gpus.at(gpu).power.start(config, gpu, wall_seconds());
    state.gpus.at(gpu).pm.start(config.runtime_pm(), wall_seconds());
    state.gpus.at(gpu).xgmi_errors_unread =
        static_cast<unsigned>(config.fault_key(FaultKind::kXgmiDown, gpu, "errors", 0));
    state.gpus.at(gpu).pcie_replays =
        static_cast<uint64_t>(config.fault_key(FaultKind::kPastPcieReplays, gpu, "replays", 0));
    constexpr uint64_t kDriversTables = 11 << 20;
    state.vram.at(gpu).used = kDriversTables + uint64_t{4096} * config.bad_pages_at_start(gpu);
  }
  for (int gpu = 0; gpu < config.gpu_count(); ++gpu) LockedNode(node).leak_vram(gpu, false);
  node.log().boot();
  for (const Fault& fault : config.faults()) {
    if (fault.kind != FaultKind::kEccUncorrectable || fault["after"] > 0) continue;
    while (node.strike(fault.kind, fault.gpu))
      LockedNode(node).record_uncorrectable_error(fault.gpu);
  }
  return node;
}

std::string Node::process_directory(pid_t pid) const {
  return fmt::format("{}{}/proc/{}", directory_, kKfdDirectory, pid);
}

const Fault* Node::strike(FaultKind kind, int gpu) const {
  const Fault* fault = config().fault(kind, gpu);
  if (!fault) return nullptr;
  const uint64_t occasion = state_->fault_occasions.at(fault - config().faults().data())++;
  return fault->strikes_on(occasion) ? fault : nullptr;
}

std::optional<int> Node::join() const {
  const LockedNode lock(*this);
  for (int slot = 0; slot < kMaxProcesses; ++slot) {
    ProcessSlot& process = state_->processes.at(slot);
    if (process.pid != 0) continue;
    lock_robust(process.alive);
    process.pid = getpid();
    for (std::atomic<pid_t>& waiter : process.event_waiters) waiter = 0;
    heartbeat(slot);
    return slot;
  }
  return std::nullopt;
}

void Node::heartbeat(int slot) const { state_->processes.at(slot).last_seen = wall_seconds(); }

void Node::replace_event_waiter(int slot, pid_t old_thread, pid_t new_thread) const {
  for (std::atomic<pid_t>& waiter : state_->processes.at(slot).event_waiters) {
    if (pid_t expected = old_thread; waiter.compare_exchange_strong(expected, new_thread)) return;
  }
}

bool Node::waits_for_events(pid_t thread) const {
  for (const ProcessSlot& process : state_->processes) {
    if (process.pid == 0) continue;
    for (const std::atomic<pid_t>& waiter : process.event_waiters) {
      if (waiter == thread) return true;
    }
  }
  return false;
}

LockedNode::LockedNode(const Node& node) : node_(node), state_(*node.state_) {
  lock_robust(state_.mutex);
  now_ = wall_seconds();
  for (int slot = 0; slot < kMaxProcesses; ++slot) {
    ProcessSlot& process = state_.processes[slot];
    if (process.pid != 0 && has_died(process)) bury(slot);
  }
}

LockedNode::~LockedNode() { pthread_mutex_unlock(&state_.mutex); }

GpuState& LockedNode::gpu(int index) const {
  GpuState& gpu = advanced(state_.gpus.at(state_.config.device_of(index)), now_);
  log_heat(index, gpu);
  return gpu;
}

void LockedNode::log_heat(int index, GpuState& gpu) const {
  constexpr double kSecondsBetweenWarnings = 60;
  if (gpu.power.throttled_by_heat() && now_ >= gpu.next_throttle_warning) {
    gpu.next_throttle_warning = now_ + kSecondsBetweenWarnings;
    node_.log().thermal_throttling(index);
  }
  if (gpu.power.at_emergency_limit() && !std::exchange(gpu.emergency_logged, true)) {
    node_.log().over_temperature(index);
  }
}

void LockedNode::bury(int slot) const {
  ProcessSlot& process = state_.processes.at(slot);
  for (int index = 0; index < state_.config.gpu_count(); ++index) {
    const GpuShare held = std::exchange(share(slot, index), {});
    GpuState& gpu = advanced(state_.gpus.at(state_.config.device_of(index)), process.last_seen);
    gpu.power.add_kernels(-held.kernels);
    gpu.power.add_stalled(-held.stalled);
    gpu.pm.holders -= held.bound;
    vram(index).used -= held.vram;
    if (held.vram > 0) std::ranges::replace(vram(index).block_owner, slot + 1, 0);
    if (held.bound) leak_vram(index, true);
  }
  std::error_code ignored;
  std::filesystem::remove_all(node_.process_directory(process.pid), ignored);
  process.pid = 0;
}

bool LockedNode::wake(int index) const {
  if (state_.config.is_off_bus(index)) return false;
  RuntimePm& pm = gpu(index).pm;
  if (pm.status == PmStatus::kSuspended) {
    const bool succeeded = !node_.strike(FaultKind::kResumeFailure, index);
    pm.status = succeeded ? PmStatus::kActive : PmStatus::kError;
    node_.log().resume(index, succeeded);
  }
  pm.last_use = now_;
  return pm.status == PmStatus::kActive;
}

unsigned LockedNode::queues_on(int index, Engine engine) const {
  unsigned count = 0;
  for (int slot = 0; slot < kMaxProcesses; ++slot) {
    if (state_.processes[slot].pid == 0) continue;
    count += share(slot, index).queues.at(static_cast<size_t>(engine));
  }
  return count;
}

bool LockedNode::is_oversubscribed(int index) const {
  constexpr int kAddressSpaces = 8;
  const auto users = std::ranges::count_if(state_.processes, [&](const ProcessSlot& process) {
    return process.pid != 0 && std::ranges::max(process.shares.at(index).queues) > 0;
  });
  return users > kAddressSpaces || queues_on(index, Engine::kCompute) > kComputeQueueSlots;
}

bool LockedNode::add_queue(int slot, int index, Engine engine) const {
  const NodeConfig& config = state_.config;
  const bool for_xgmi = engine == Engine::kXgmiSdma;
  const unsigned engines = for_xgmi ? config.xgmi_sdma_engines() : kSdmaEngines;
  if (engine != Engine::kCompute &&
      queues_on(index, engine) >= engines * config.sku().queues_per_sdma_engine()) {
    node_.log().out_of_sdma_queues(index, for_xgmi);
    return false;
  }
  const bool was_oversubscribed = is_oversubscribed(index);
  ++share(slot, index).queues.at(static_cast<size_t>(engine));
  if (!was_oversubscribed && is_oversubscribed(index)) node_.log().oversubscribed(index);
  return true;
}

void LockedNode::remove_queue(int slot, int index, Engine engine) const {
  --share(slot, index).queues.at(static_cast<size_t>(engine));
}

void LockedNode::reset(int index) const { node_.log().reset(index, ++gpu(index).resets); }

void LockedNode::leak_vram(int index, bool at_exit) const {
  const Fault* leak = state_.config.fault(FaultKind::kVramLeak, index);
  if (!leak || (leak->whole("at_exit") == 1) != at_exit) return;
  uint64_t& used = vram(index).used;
  used = std::min(used + (leak->whole("mib") << 20), state_.config.vram_bytes(index));
}

void LockedNode::note_pcie_transfer(int index) const {
  constexpr unsigned kErrorsLogged = 10;
  const Fault* fault = node_.strike(FaultKind::kPcieReplays, index);
  if (!fault) return;
  gpu(index).pcie_replays += fault->whole("replays");
  if (++gpu(index).pcie_errors <= kErrorsLogged) node_.log().corrected_pcie_error(index);
}

void LockedNode::record_uncorrectable_error(int index) const {
  ++gpu(index).uncorrectable_errors;
  node_.log().uncorrectable_error(index);
}

std::string own_node_directory() {
  Dl_info library{};
  dladdr(reinterpret_cast<void*>(&own_node_directory), &library);
  const std::string_view path = library.dli_fname;
  return std::string(path.substr(0, path.rfind('/')));
}

}  // namespace gpuqual::vnode
