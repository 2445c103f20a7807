// The attributes that the runtime sets on ranges of ordinary memory.
#pragma once

#include <array>
#include <map>
#include <optional>
#include <span>

#include "emulator/driver/kfd_abi.hpp"
#include "emulator/node/config.hpp"

namespace gpuqual::vnode {

struct SvmRange {
  using Access = kfd::SvmAttribute::Type;

  bool registered = false;
  uint32_t preferred = kfd::kNoLocation;
  uint32_t prefetched = kfd::kNoLocation;
  uint32_t flags = kfd::kHostAccess | kfd::kSvmCoherent;
  uint32_t granularity = 9;  // pages migrate in aligned groups of 2 to this power
  std::array<std::optional<Access>, kMaxGpus> access{};

  Access access_of(int gpu, bool xnack) const {
    return access.at(gpu).value_or(xnack ? Access::kAccess : Access::kNoAccess);
  }
};

// Every address has attributes; those never set have the defaults. Not thread-safe.
class SvmAttributes {
 public:
  struct Found {
    uint64_t begin;
    uint64_t end;
    const SvmRange& range;
  };

  explicit SvmAttributes(const NodeConfig& config) : config_(config) {}

  bool are_valid(std::span<const kfd::SvmAttribute> attributes, bool to_set) const;
  void set(uint64_t begin, uint64_t end, std::span<const kfd::SvmAttribute> attributes);
  void get(uint64_t begin, uint64_t end, bool xnack, std::span<kfd::SvmAttribute> attributes) const;
  void erase(uint64_t begin, uint64_t end);
  Found find(uint64_t address) const;

 private:
  template <class Change>
  void change(uint64_t begin, uint64_t end, Change how);
  void apply(kfd::SvmAttribute attribute, SvmRange& range) const;
  kfd::SvmAttribute read(kfd::SvmAttribute question, const SvmRange& range, bool xnack) const;

  const NodeConfig& config_;
  std::map<uint64_t, SvmRange> ranges_{{0, {}}};  // each runs to the start of the next
};

}  // namespace gpuqual::vnode
