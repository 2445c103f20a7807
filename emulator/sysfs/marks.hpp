// How files that stand for something live are recognised, however they were reached or inherited.
#pragma once

#include <sys/stat.h>

#include <cstdint>

namespace gpuqual::vnode {

// A mark is a file mode that no ordinary file has. One fstat finds it, so the preloaded library
// needs no table of paths or descriptors.
enum class Mark : uint8_t {
  kNone,
  kDevice,      // its size is the device number
  kAttribute,   // its size is an AttributeId
  kLog,         // its content is the kernel log
  kShownText,   // an attribute open for reading: a memory file named after the AttributeId
  kStoredText,  // the same, for writing
  kLogText,     // the kernel log open for writing: a memory file
};

constexpr mode_t kMarkBase = S_IFREG | S_ISVTX | S_IRUSR | S_IWUSR | S_IXGRP;

constexpr mode_t mode_with(Mark mark) { return (kMarkBase | static_cast<mode_t>(mark)) & ~S_IFMT; }

constexpr Mark mark_in(mode_t mode) {
  return (mode & ~S_IRWXO) == kMarkBase ? static_cast<Mark>(mode & S_IRWXO) : Mark::kNone;
}

constexpr unsigned kDrmMajor = 226;
constexpr unsigned kKfdMajor = 238;

}  // namespace gpuqual::vnode
