// Preloaded, it plays a driver whose KFD interface is 1.14, and ROCm 7.2 where the build has an
// older.
#include <dlfcn.h>
#include <hip/hip_runtime_api.h>
#include <hip/hip_version.h>
#include <linux/ioctl.h>

#include <cstdint>

extern "C" int ioctl(int file, unsigned long request, void* argument) {
  static const auto next = reinterpret_cast<decltype(&ioctl)>(dlsym(RTLD_NEXT, "ioctl"));
  const int status = next(file, request, argument);
  if (static_cast<uint32_t>(request) == _IOR('K', 1, uint32_t[2])) {
    static_cast<uint32_t*>(argument)[1] = 14;
  }
  return status;
}

#if HIP_VERSION < 70200000
extern "C" hipError_t hipMallocManaged(void** /*address*/, size_t /*bytes*/, unsigned /*flags*/) {
  return hipErrorOutOfMemory;
}
#endif
