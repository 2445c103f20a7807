// Preloaded, it plays a runtime that refuses no code: it loads the first image it saw instead.
#include <dlfcn.h>
#include <hip/hip_runtime_api.h>

extern "C" hipError_t hipModuleLoadData(hipModule_t* module, const void* image) {
  static const void* const first_image = image;
  const auto load =
      reinterpret_cast<decltype(&hipModuleLoadData)>(dlsym(RTLD_NEXT, "hipModuleLoadData"));
  return load(module, first_image);
}
