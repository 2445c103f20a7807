// The live state of a virtual node: one file that all of its processes map.
#pragma once

#include <pthread.h>
#include <sys/types.h>

#include <array>
#include <atomic>
#include <cstdint>
#include <optional>
#include <string>

#include "emulator/node/config.hpp"
#include "emulator/node/kernel_log.hpp"
#include "emulator/node/power.hpp"
#include "emulator/node/runtime_pm.hpp"

namespace gpuqual::vnode {

// Names within a node's directory. Its other files lie under their real paths.
constexpr const char* kStateFile = "/node";
constexpr const char* kPreloadLink = "/libgpuqual-vnode.so";
constexpr const char* kDriverLink = "/libgpuqual-vnode-driver.so";
constexpr const char* kEventWaitChannel = "/wchan";  // of a thread that waits for events
constexpr const char* kKfdDirectory = "/sys/devices/virtual/kfd/kfd";

constexpr uint64_t kVramBlock = 2 << 20;
constexpr size_t kMaxVramBlocks = 288 * 512;
constexpr int kMaxProcesses = 255;

// What the partitions of a device have in common.
struct GpuState {
  Power power;
  RuntimePm pm;
  unsigned correctable_errors;
  unsigned uncorrectable_errors;
  unsigned resets;
  unsigned xgmi_errors_unread;
  unsigned pcie_errors;
  uint64_t pcie_replays;
  double next_throttle_warning;
  bool emergency_logged;
};

struct VramState {
  uint64_t used;
  std::array<uint8_t, kMaxVramBlocks> block_owner;  // a process slot + 1; 0 is free
};

enum class Engine : uint8_t { kCompute, kSdma, kXgmiSdma };

// What a process has of one GPU, so that it can be given back however the process ends.
struct GpuShare {
  bool bound;
  int kernels;
  int stalled;
  uint64_t vram;
  std::array<unsigned, 3> queues;  // by Engine
};

struct ProcessSlot {
  pthread_mutex_t alive;  // held for life; the kernel marks it when the holder dies
  pid_t pid;              // 0: the slot is free
  std::atomic<double> last_seen;
  std::array<GpuShare, kMaxGpus> shares;
  std::array<std::atomic<pid_t>, 16> event_waiters;  // threads; 0 is free
};

struct NodeState {
  NodeConfig config;
  pthread_mutex_t mutex;
  std::atomic<uint64_t> log_sequence;
  std::array<std::atomic<uint64_t>, kMaxFaults> fault_occasions;
  std::array<ProcessSlot, kMaxProcesses> processes;
  std::array<GpuState, kMaxGpus> gpus;  // by device
  std::array<VramState, kMaxGpus> vram;
};

// A process's handle on a node. The node counts as in use for as long as the process lives.
class Node {
 public:
  // Starts a node in a directory that has its files. Both throw std::system_error.
  static Node create(const std::string& directory, const NodeConfig& config);
  explicit Node(const std::string& directory);

  const std::string& directory() const { return directory_; }
  const NodeConfig& config() const { return state_->config; }
  KernelLog log() const { return {directory_ + "/dev/kmsg", config(), state_->log_sequence}; }
  std::string process_directory(pid_t pid) const;

  // Gives a fault one more occasion, and returns it if it acts this time.
  const Fault* strike(FaultKind kind, int gpu) const;

  // Its work stops and its calls fail. Its files are the caller's to remove.
  void take_off_bus(int gpu) const { state_->config.take_off_bus(gpu); }

  // Takes a slot, which lasts as long as the calling thread.
  std::optional<int> join() const;
  // Tells when the process was last alive, should it be killed.
  void heartbeat(int slot) const;

  // The real driver's threads sleep in the kernel, where /proc shows them. These keep that list.
  void replace_event_waiter(int slot, pid_t old_thread, pid_t new_thread) const;
  bool waits_for_events(pid_t thread) const;

 private:
  friend class LockedNode;
  Node(std::string directory, const std::string& file, int open_flags);

  std::string directory_;
  NodeState* state_;
};

// Sole access to the state, brought up to the present and rid of dead processes.
class LockedNode {
 public:
  explicit LockedNode(const Node& node);
  ~LockedNode();
  LockedNode(const LockedNode&) = delete;
  LockedNode& operator=(const LockedNode&) = delete;

  GpuState& gpu(int index) const;
  VramState& vram(int index) const { return state_.vram.at(index); }
  GpuShare& share(int slot, int gpu) const { return state_.processes.at(slot).shares.at(gpu); }

  // Resumes a suspended GPU and restarts its autosuspend timer. False if the GPU is dead.
  bool wake(int index) const;
  // False if the engines have no queue left. Compute queues take turns when there are too many.
  bool add_queue(int slot, int index, Engine engine) const;
  void remove_queue(int slot, int index, Engine engine) const;
  bool is_oversubscribed(int index) const;
  void reset(int index) const;
  void leak_vram(int index, bool at_exit) const;
  void record_uncorrectable_error(int index) const;
  // Gives a faulty PCIe link its occasion.
  void note_pcie_transfer(int index) const;

 private:
  void bury(int slot) const;
  unsigned queues_on(int index, Engine engine) const;
  void log_heat(int index, GpuState& gpu) const;

  const Node& node_;
  NodeState& state_;
  double now_;
};

// The directory of the node that loaded this code, through one of the links in it.
std::string own_node_directory();

}  // namespace gpuqual::vnode
