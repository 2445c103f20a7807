// How this library takes the place of functions of the C library.
#pragma once

#include <dlfcn.h>

#include <atomic>
#include <cerrno>

// Defines the C function `name`. In C++ it is interposed_NAME, so it cannot clash with the
// declaration in a system header, whose details differ between releases.
#define VNODE_INTERPOSE(Result, name, ...)                                                    \
  extern "C" [[gnu::visibility("default")]] Result interposed_##name(__VA_ARGS__) asm(#name); \
  Result interposed_##name(__VA_ARGS__)

// Gives an interposed function a second name.
#define VNODE_ALIAS(alias_name, name) \
  extern "C"                          \
      [[gnu::visibility("default"),   \
        gnu::alias(#name)]] decltype(interposed_##name) interposed_##alias_name asm(#alias_name)

// The function that `name` would have been without this library.
#define VNODE_NEXT(name) (gpuqual::vnode::next_function<&interposed_##name>(#name))

namespace gpuqual::vnode {

// No lock, since these functions are also called from signal handlers and after fork.
template <auto kInterposed>
auto next_function(const char* name) {
  static std::atomic<void*> address;
  if (!address) address = dlsym(RTLD_NEXT, name);
  return reinterpret_cast<decltype(kInterposed)>(address.load());
}

inline int fail_with(int error) {
  errno = error;
  return -1;
}

}  // namespace gpuqual::vnode
