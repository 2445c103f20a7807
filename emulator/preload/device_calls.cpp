// ioctl and mmap on the node's devices, and the unmapping of memory, which the driver must hear of.
#include <fmt/format.h>
#include <malloc.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/sysmacros.h>
#include <unistd.h>

#include <utility>

#include "emulator/driver/entry.hpp"
#include "emulator/preload/drm.hpp"
#include "emulator/preload/interpose.hpp"
#include "emulator/preload/node_files.hpp"

namespace gpuqual::vnode {
namespace {

std::atomic<const DriverEntry*> loaded_driver;

// The driver brings the interpreter with it. Programs that never use KFD are spared loading that.
const DriverEntry& driver() {
  if (loaded_driver) return *loaded_driver;
  void* const library = dlopen((node_directory() + kDriverLink).c_str(), RTLD_NOW);
  if (!library) {
    fmt::print(stderr, "gpuqual-vnode: {}\n", dlerror());
    _exit(1);
  }
  loaded_driver = static_cast<const DriverEntry*>(dlsym(library, "gpuqual_vnode_driver"));
  return *loaded_driver;
}

void report_unmapping(const void* address, size_t size) {
  if (const DriverEntry* entry = loaded_driver) {
    entry->unmapped(reinterpret_cast<uintptr_t>(address), size);
  }
}

bool is_unmapped(void* address) {
  const int saved = errno;
  unsigned char resident = 0;
  const uintptr_t page = reinterpret_cast<uintptr_t>(address) & -uintptr_t{4096};
  const bool gone = mincore(reinterpret_cast<void*>(page), 1, &resident) != 0 && errno == ENOMEM;
  errno = saved;
  return gone;
}

}  // namespace

// Requests are told apart by number alone, because their structures grow from release to release.
VNODE_INTERPOSE(int, ioctl, int fd, unsigned long request, void* argument) {
  const MarkedFile file = marked_file(fd);
  const bool for_gpu = _IOC_TYPE(request) == 'K' || _IOC_TYPE(request) == 'd';
  if (file.mark != Mark::kDevice || !for_gpu) return VNODE_NEXT(ioctl)(fd, request, argument);
  const int error = major(file.size) == kKfdMajor
                        ? driver().ioctl(_IOC_NR(request), argument)
                        : drm_ioctl(this_node().config(), gpu_behind(file.size).value(),
                                    _IOC_NR(request), argument);
  return error != 0 ? fail_with(error) : 0;
}

VNODE_INTERPOSE(void*, mmap, void* address, size_t size, int protection, int flags, int fd,
                off_t offset) {
  if (marked_file(fd).mark == Mark::kDevice) {
    // The driver put each buffer at its address when it was allocated.
    if (flags & MAP_FIXED) return address;
    return VNODE_NEXT(mmap)(address, size, protection, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  }
  if (flags & MAP_FIXED) report_unmapping(address, size);
  return VNODE_NEXT(mmap)(address, size, protection, flags, fd, offset);
}
VNODE_ALIAS(mmap64, mmap);

VNODE_INTERPOSE(int, munmap, void* address, size_t size) {
  report_unmapping(address, size);
  return VNODE_NEXT(munmap)(address, size);
}

VNODE_INTERPOSE(void*, mremap, char* address, size_t size, size_t new_size, int flags,
                void* wanted) {
  void* const moved = VNODE_NEXT(mremap)(address, size, new_size, flags, wanted);
  if (moved == MAP_FAILED) return moved;
  const size_t kept = moved == address ? std::min(size, new_size) : 0;
  if (kept < size) report_unmapping(address + kept, size - kept);
  return moved;
}

// The allocator unmaps large blocks without going through munmap above.
VNODE_INTERPOSE(void, free, void* block) {
  static std::atomic<decltype(&interposed_free)> next;
  if (!next) {
    // dlsym itself may free. Not thread_local, which would call into a sanitizer that is starting.
    static std::atomic<bool> looking;
    if (looking.exchange(true)) return;
    next = VNODE_NEXT(free);
  }
  constexpr size_t kSmallestMappedBlock = 128 << 10;
  const size_t size = loaded_driver ? malloc_usable_size(block) : 0;
  next.load()(block);
  if (size >= kSmallestMappedBlock && is_unmapped(block)) report_unmapping(block, size);
}

}  // namespace gpuqual::vnode
