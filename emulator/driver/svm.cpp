// Where shared pages are and when they move, after the driver's rules.
#include "emulator/driver/svm.hpp"

#include <sys/mman.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <cerrno>
#include <utility>

#include "emulator/driver/timing.hpp"

namespace gpuqual::vnode {
namespace {

void flip_bit(uint64_t address, unsigned bit) {
  std::atomic_ref(*reinterpret_cast<uint32_t*>(address & ~uint64_t{3})) ^= 1U << bit;
}

// The page that the driver keeps for accesses that have nowhere to go.
Translation dummy_page_at(uint64_t address) {
  alignas(kPageBytes) static std::array<std::byte, kPageBytes> page{};
  const uint64_t begin = page_below(address);
  return {{.begin = begin, .end = begin + kPageBytes, .host = page.data(), .writable = true},
          kHost};
}

}  // namespace

Svm::Residents::iterator Svm::evict(Residents::iterator resident) {
  vram_.release(resident->second.claim);
  return residents_.erase(resident);
}

Svm::Granule Svm::granule_at(uint64_t address, const HostMapping& mapping) {
  const auto [range_begin, range_end, range] = attributes_.find(address);
  const uint64_t size = kPageBytes << range.granularity;
  const uint64_t aligned = address - address % size;
  Granule granule{std::max({aligned, range_begin, mapping.begin}),
                  std::min({aligned + size, range_end, mapping.end}), kHost};

  const auto next = residents_.upper_bound(address);
  if (next != residents_.end()) granule.end = std::min(granule.end, next->first);
  if (next == residents_.begin()) return granule;
  const auto previous = std::prev(next);
  const auto& [begin, resident] = *previous;
  if (resident.end <= address) return {std::max(granule.begin, resident.end), granule.end, kHost};

  const bool fits = begin >= granule.begin && resident.end <= granule.end;
  if (fits && (!resident.visitors.empty() || resident.digest == digest_of(begin, resident.end))) {
    return {begin, resident.end, resident.claim.gpu};
  }
  evict(previous);
  return granule_at(address, mapping);
}

bool Svm::may_migrate(const HostMapping& mapping) const {
  return mapping.anonymous && !node_.config().sku().shares_host_memory;
}

int Svm::place_named(uint32_t location) const {
  return node_.config().gpu_with_kfd_id(location).value_or(kHost);
}

int Svm::place_after_touch(int gpu, int place, const SvmRange& range, bool xnack) const {
  const auto in_reach = [&](int other) {
    return other == kHost || node_.config().share_hive(gpu, other);
  };
  if (place == gpu) return place;  // it is mapped, so there is no fault
  if (xnack) {
    const int preferred = place_named(range.preferred);
    if (range.preferred != kfd::kNoLocation && in_reach(preferred)) return preferred;
    if (range.access_of(gpu, xnack) == SvmRange::Access::kAccess) return gpu;
  }
  return in_reach(place) ? place : kHost;
}

// Pages stay in the host's memory for a GPU that must have them mapped and could not reach them.
int Svm::place_after_prefetch(const SvmRange& range, bool xnack) const {
  const int wanted = place_named(range.prefetched);
  for (int gpu = 0; gpu < node_.config().gpu_count() && wanted != kHost; ++gpu) {
    const SvmRange::Access access = range.access_of(gpu, xnack);
    const bool stays_mapped = access == SvmRange::Access::kAccessInPlace ||
                              (access == SvmRange::Access::kAccess && !xnack);
    if (stays_mapped && !node_.config().share_hive(gpu, wanted)) return kHost;
  }
  return wanted;
}

// Pages that find no room in VRAM stay in the host's memory.
void Svm::move(Granule& granule, int place, std::optional<uint64_t> victim, SvmVisit& visit) {
  if (granule.place == place) return;
  const uint64_t bytes = granule.end - granule.begin;
  const int source = std::exchange(granule.place, kHost);
  if (source != kHost) {
    evict(residents_.find(granule.begin));
    visit.migration_ns.at(source) += migration_ns(node_.config().host_link(source), bytes);
  }
  if (place == kHost || node_.config().fault(FaultKind::kNoMigration, place)) return;
  const std::optional<VramClaim> claim = vram_.claim(place, bytes, /*from_top=*/true);
  if (!claim) return;
  residents_.emplace(granule.begin, Resident{granule.end, *claim});
  granule.place = place;
  visit.migration_ns.at(place) += migration_ns(node_.config().host_link(place), bytes);
  if (const Fault* fault =
          victim ? node_.strike(FaultKind::kMigrationCorruption, place) : nullptr) {
    flip_bit(*victim, fault->whole("bit"));
  }
}

void Svm::visit_granule(const Granule& granule, SvmVisit& visit) {
  if (granule.place == kHost) return;
  residents_.at(granule.begin).visitors.insert(&visit);
  visit.granules.insert(granule.begin);
}

Translation Svm::translate(int gpu, uint64_t address, bool xnack, SvmVisit& visit) {
  const std::lock_guard lock(mutex_);
  const auto [range_begin, range_end, range] = attributes_.find(address);
  if (range.access_of(gpu, xnack) == SvmRange::Access::kNoAccess) throw PageFault{address};
  const std::optional<HostMapping> mapping = visit.mappings.find(address);
  if (!mapping) throw PageFault{address};
  // Only a retried fault reaches memory that the runtime has not registered.
  if (!range.registered && node_.strike(FaultKind::kWrongPage, gpu)) return dummy_page_at(address);

  Granule granule{std::max(range_begin, mapping->begin), std::min(range_end, mapping->end), kHost};
  // The driver leaves the first heap and stack in the host's memory, unless it is told otherwise.
  if (may_migrate(*mapping) && (range.registered || !mapping->heap_or_stack)) {
    granule = granule_at(address, *mapping);
    // GPUs that share pages would pass them to and fro. Once for each packet is counted.
    if (granule.place == kHost || !visit.granules.contains(granule.begin)) {
      // Only the touched word is known to be the program's data, and not the allocator's.
      const auto victim = mapping->writable ? std::optional(address) : std::nullopt;
      move(granule, place_after_touch(gpu, granule.place, range, xnack), victim, visit);
    }
    visit_granule(granule, visit);
  }
  return {{.begin = granule.begin,
           .end = granule.end,
           .host = reinterpret_cast<std::byte*>(granule.begin),
           .writable = mapping->writable && (range.flags & kfd::kGpuReadOnly) == 0,
           .fine_grained = (range.flags & kfd::kSvmCoherent) != 0},
          granule.place};
}

void Svm::leave(SvmVisit& visit) {
  if (visit.granules.empty()) return;
  const std::lock_guard lock(mutex_);
  for (const uint64_t begin : visit.granules) {
    const auto found = residents_.find(begin);
    if (found == residents_.end()) continue;
    Resident& resident = found->second;
    resident.visitors.erase(&visit);
    if (!resident.visitors.empty()) continue;
    resident.digest = digest_of(begin, resident.end);
    if (!resident.digest) evict(found);
  }
}

void Svm::prefetch(uint64_t begin, uint64_t end, int place, SvmVisit& visit) {
  for (uint64_t address = begin; address < end;) {
    const std::optional<HostMapping> mapping = visit.mappings.find(address);
    if (!mapping || !may_migrate(*mapping)) {
      address = mapping ? mapping->end : address + kPageBytes;
      continue;
    }
    Granule granule = granule_at(address, *mapping);
    const uint64_t middle = (granule.begin + granule.end) / 2;
    move(granule, place, mapping->writable ? std::optional(middle) : std::nullopt, visit);
    // The runtime's areas for saved waves are large and never used here, so they get no hash.
    if ((attributes_.find(address).range.flags & kfd::kAlwaysMapped) == 0)
      visit_granule(granule, visit);
    address = granule.end;
  }
}

int Svm::ioctl(kfd::Svm& request, bool xnack, SvmVisit& visit) {
  const std::span attributes(reinterpret_cast<kfd::SvmAttribute*>(&request + 1), request.count);
  const uint64_t begin = request.address;
  const uint64_t end = begin + request.size;
  const bool to_set = request.operation == kfd::Svm::kSet;
  if (end <= begin || (begin | end) % kPageBytes != 0) return EINVAL;
  if (!attributes_.are_valid(attributes, to_set)) return EINVAL;
  if (msync(reinterpret_cast<void*>(begin), request.size, MS_ASYNC) != 0) return EFAULT;

  const std::lock_guard lock(mutex_);
  if (!to_set) {
    attributes_.get(begin, end, xnack, attributes);
    return 0;
  }
  attributes_.set(begin, end, attributes);
  // A range keeps the place of its last prefetch, and any change of its attributes takes it there.
  for (uint64_t address = begin; address < end; address = attributes_.find(address).end) {
    const SvmAttributes::Found found = attributes_.find(address);
    if (found.range.prefetched == kfd::kNoLocation) continue;
    prefetch(address, std::min(found.end, end), place_after_prefetch(found.range, xnack), visit);
  }
  return 0;
}

bool Svm::forget(uint64_t begin, uint64_t end) {
  if (end <= begin) return false;
  const std::lock_guard lock(mutex_);
  const SvmAttributes::Found first = attributes_.find(begin);
  const bool had_attributes = first.range.registered || first.end < end;
  const size_t residents_before = residents_.size();
  attributes_.erase(begin, end);
  auto resident = residents_.upper_bound(begin);
  if (resident != residents_.begin() && std::prev(resident)->second.end > begin) --resident;
  while (resident != residents_.end() && resident->first < end) resident = evict(resident);
  return had_attributes || residents_.size() != residents_before;
}

}  // namespace gpuqual::vnode
