// Keeps the ROCm libraries of one node apart from other nodes, and within the host's limits.
#include <fcntl.h>
#include <semaphore.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

#include <cstdlib>

#include "emulator/preload/interpose.hpp"
#include "emulator/preload/node_files.hpp"

namespace gpuqual::vnode {
namespace {

// Where a shared object of rocm-smi or the thunk lies on this node. None for other objects.
std::optional<std::string> private_object(std::string_view name) {
  if (name.starts_with('/')) name.remove_prefix(1);
  if (!name.starts_with("rocm_smi") && !name.starts_with("hsakmt")) return std::nullopt;
  return node_directory() + "/shm/" + std::string(name);
}

// The runtime reserves 4 GiB of addresses for the scratch memory of each XCD, which the interpreter
// never uses. Under `ulimit -v` that would be the end of the process.
[[gnu::constructor]] void shrink_scratch_reservation() {
  rlimit addresses{};
  if (getrlimit(RLIMIT_AS, &addresses) == 0 && addresses.rlim_cur != RLIM_INFINITY) {
    setenv("HSA_SCRATCH_MEM", "1", 0);
    setenv("HSA_SCRATCH_SINGLE_LIMIT", "1048576", 0);  // ROCm 6 sets this much aside at once
  }
}

}  // namespace

VNODE_INTERPOSE(int, shm_open, const char* name, int flags, mode_t mode) {
  const std::optional<std::string> path = private_object(name);
  return path ? open(path->c_str(), flags | O_CLOEXEC, mode)
              : VNODE_NEXT(shm_open)(name, flags, mode);
}

VNODE_INTERPOSE(int, shm_unlink, const char* name) {
  const std::optional<std::string> path = private_object(name);
  return path ? unlink(path->c_str()) : VNODE_NEXT(shm_unlink)(name);
}

// rocm-smi notes each GPU's partition mode in /tmp, and would later take that for a real GPU's.
VNODE_INTERPOSE(int, mkstemp, char* pattern) {
  if (!std::string_view(pattern).starts_with("/tmp/rocmsmi_")) return VNODE_NEXT(mkstemp)(pattern);
  return memfd_create("rocmsmi", 0);
}
VNODE_ALIAS(mkstemp64, mkstemp);

// The thunk's one semaphore guards performance counters. The node has none, so it is not shared.
VNODE_INTERPOSE(sem_t*, sem_open, const char* name, int flags, mode_t mode, unsigned value) {
  if (!private_object(name)) return VNODE_NEXT(sem_open)(name, flags, mode, value);
  static sem_t semaphore;
  sem_init(&semaphore, 0, value);
  return &semaphore;
}

VNODE_INTERPOSE(int, sem_unlink, const char* name) {
  return private_object(name) ? 0 : VNODE_NEXT(sem_unlink)(name);
}

}  // namespace gpuqual::vnode
