// Shared virtual memory: GPU access to ordinary memory, and the migration of its pages.
#pragma once

#include <map>
#include <mutex>
#include <set>

#include "emulator/driver/host_memory.hpp"
#include "emulator/driver/svm_attributes.hpp"
#include "emulator/driver/translation.hpp"
#include "emulator/driver/vram.hpp"

namespace gpuqual::vnode {

// What one packet or one prefetch has done with shared memory so far.
struct SvmVisit {
  HostMappings mappings;
  std::set<uint64_t> granules;  // those in VRAM that it uses
  std::array<double, kMaxGpus> migration_ns{};
};

// Pages have a place, which decides their speed and counts against VRAM, but their bytes stay
// where they are and are never protected. System calls, CPU threads and the allocator therefore
// cannot be harmed. A CPU write is noticed afterwards: when the GPUs let go of a granule its
// content is hashed, and if that has changed at the next touch, the CPU had taken it back.
class Svm {
 public:
  Svm(const Node& node, const Vram& vram) : node_(node), vram_(vram), attributes_(node.config()) {}

  // Returns 0 or an errno.
  int ioctl(kfd::Svm& request, bool xnack, SvmVisit& visit);
  // Throws PageFault.
  Translation translate(int gpu, uint64_t address, bool xnack, SvmVisit& visit);
  // Ends a visit. It must come before the CPU learns that the work is done.
  void leave(SvmVisit& visit);
  // Drops what is known of unmapped memory, and tells whether there was anything.
  bool forget(uint64_t begin, uint64_t end);

 private:
  // Pages that move together.
  struct Granule {
    uint64_t begin;
    uint64_t end;
    int place;
  };

  struct Resident {
    uint64_t end;
    VramClaim claim;
    std::optional<uint64_t> digest;
    std::set<const SvmVisit*> visitors;
  };

  using Residents = std::map<uint64_t, Resident>;

  Granule granule_at(uint64_t address, const HostMapping& mapping);
  bool may_migrate(const HostMapping& mapping) const;
  int place_after_touch(int gpu, int place, const SvmRange& range, bool xnack) const;
  int place_after_prefetch(const SvmRange& range, bool xnack) const;
  int place_named(uint32_t location) const;
  void move(Granule& granule, int place, std::optional<uint64_t> victim, SvmVisit& visit);
  void visit_granule(const Granule& granule, SvmVisit& visit);
  void prefetch(uint64_t begin, uint64_t end, int place, SvmVisit& visit);
  Residents::iterator evict(Residents::iterator resident);

  const Node& node_;
  const Vram& vram_;
  std::mutex mutex_;
  SvmAttributes attributes_;
  Residents residents_;
};

}  // namespace gpuqual::vnode
