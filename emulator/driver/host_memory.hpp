// Looks at the process's ordinary memory in ways that cannot crash, whatever other threads do.
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

namespace gpuqual::vnode {

struct HostMapping {
  uint64_t begin = 0;
  uint64_t end = 0;
  bool writable = false;
  bool anonymous = false;  // private, and not of a file
  bool heap_or_stack = false;
};

// The readable mappings. They are read when first needed, and again for an address not in them.
class HostMappings {
 public:
  std::optional<HostMapping> find(uint64_t address);

 private:
  std::vector<HostMapping> mappings_;
};

// A hash of the memory's content. None if part of it is not mapped.
std::optional<uint64_t> digest_of(uint64_t begin, uint64_t end);

}  // namespace gpuqual::vnode
