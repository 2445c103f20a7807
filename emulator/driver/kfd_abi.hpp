// The part of KFD's ioctl interface, version 1.15, that the ROCm runtime uses. The kernel's own
// header is not used: distributions ship different versions, and some cannot be compiled.
#pragma once

#include <cstdint>

namespace gpuqual::vnode::kfd {

enum class Request : unsigned {
  kGetVersion = 0x01,
  kCreateQueue = 0x02,
  kDestroyQueue = 0x03,
  kSetMemoryPolicy = 0x04,
  kGetClockCounters = 0x05,
  kUpdateQueue = 0x07,
  kCreateEvent = 0x08,
  kDestroyEvent = 0x09,
  kSetEvent = 0x0a,
  kResetEvent = 0x0b,
  kWaitEvents = 0x0c,
  kSetScratchBacking = 0x11,
  kGetTileConfig = 0x12,
  kSetTrapHandler = 0x13,
  kGetApertures = 0x14,
  kAcquireVm = 0x15,
  kAllocate = 0x16,
  kFree = 0x17,
  kMap = 0x18,
  kUnmap = 0x19,
  kSetCuMask = 0x1a,
  kAllocateGws = 0x1e,
  kSvm = 0x20,
  kSetXnackMode = 0x21,
  kAvailableMemory = 0x23,
};

struct Version {
  uint32_t major, minor;
};

struct Apertures {
  uint64_t lds_base, lds_limit, scratch_base, scratch_limit, gpuvm_base, gpuvm_limit;
  uint32_t gpu_id, padding;
};

struct GetApertures {
  Apertures* apertures;
  uint32_t count;
};

struct AcquireVm {
  uint32_t drm_fd, gpu_id;
};

struct ClockCounters {
  uint64_t gpu, cpu, system, system_hertz;
};

struct TileConfig {
  uint64_t tiles, macro_tiles;
  uint32_t tile_count, macro_tile_count;
};

struct AvailableMemory {
  uint64_t bytes;
  uint32_t gpu_id;
};

// Queues

enum class QueueType : uint32_t { kPm4, kSdma, kAql, kSdmaXgmi };

struct CreateQueue {
  uint64_t ring, write_pointer, read_pointer, doorbell_offset;
  uint32_t ring_bytes, gpu_id;
  QueueType type;
  uint32_t percentage, priority, queue_id;
};

struct SetCuMask {
  uint32_t queue_id, bits;
  const uint32_t* mask;
};

// Events

enum class EventType : uint32_t { kSignal = 0, kHardwareException = 3, kDebug = 5, kMemory = 8 };

struct CreateEvent {
  uint64_t page_offset;
  uint32_t trigger_data;
  EventType type;
  uint32_t auto_reset, node_id, event_id, slot;
};

struct MemoryException {
  enum Cause : uint32_t { kAccess, kSramEcc };
  uint32_t not_present, read_only, no_execute, imprecise;
  uint64_t address;
  uint32_t gpu_id;
  Cause cause;
};

struct HardwareException {
  enum Cause : uint32_t { kHang, kEcc };
  uint32_t reset_type;
  Cause cause;
  uint32_t memory_lost, gpu_id;
};

union EventDetails {
  MemoryException memory;
  HardwareException hardware;
  uint64_t signal_age;  // the last that the waiter saw; 0 if it does not count
};

struct EventData {
  EventDetails details;
  uint64_t extension;
  uint32_t event_id, padding;
};

struct WaitEvents {
  enum Result : uint32_t { kComplete, kTimeout, kFailed };
  EventData* events;
  uint32_t count, wait_for_all, timeout_ms;
  Result result;
};

// Buffers

struct Allocate {
  enum Flags : uint32_t {
    kVram = 1U << 0,
    kUserPointer = 1U << 2,
    kUncached = 1U << 25,
    kCoherent = 1U << 26,
    kCpuVisible = 1U << 29,
    kWritable = 1U << 31,
  };
  uint64_t address, size, handle;
  uint64_t mmap_offset;  // for a user pointer, the memory's CPU address
  uint32_t gpu_id, flags;
};

struct Map {
  uint64_t handle;
  const uint32_t* gpu_ids;
  uint32_t count, done;
};

// Shared virtual memory

constexpr uint32_t kSystemMemory = 0;  // a location; the others are GPU ids
constexpr uint32_t kNoLocation = 0xffffffff;

enum SvmFlags : uint32_t {
  kHostAccess = 1,
  kSvmCoherent = 2,
  kGpuReadOnly = 8,
  kAlwaysMapped = 0x40
};

struct SvmAttribute {
  enum Type : uint32_t {
    kPreferredLocation,
    kPrefetchLocation,
    kAccess,
    kAccessInPlace,
    kNoAccess,
    kSetFlags,
    kClearFlags,
    kGranularity,
  };
  Type type;
  uint32_t value;
};

// The attributes follow it in memory.
struct Svm {
  enum Operation : uint32_t { kSet, kGet };
  uint64_t address, size;
  Operation operation;
  uint32_t count;
};

}  // namespace gpuqual::vnode::kfd
