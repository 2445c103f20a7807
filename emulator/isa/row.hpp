// A row is one vector register: a 32-bit word for each lane of a wave.
#pragma once

#include <array>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <cstring>

#ifdef __AVX2__
#include <immintrin.h>
#endif

// A loop over all lanes in which no lane depends on another, so that it vectorises even where the
// destination is also a source.
#ifdef __clang__
#define VNODE_INDEPENDENT _Pragma("clang loop vectorize(assume_safety)")
#else
#define VNODE_INDEPENDENT _Pragma("GCC ivdep")
#endif
#define VNODE_EACH_LANE VNODE_INDEPENDENT for (size_t lane = 0; lane < kLanes; ++lane)

namespace gpuqual::vnode::isa {

inline constexpr size_t kLanes = 64;
inline constexpr uint64_t kAllLanes = ~uint64_t{0};
inline constexpr uint32_t kSignBit = 0x80000000;

struct alignas(32) Row : std::array<uint32_t, kLanes> {};

template <class T>
T load_as(const void* from) {
  T value;
  std::memcpy(&value, from, sizeof value);
  return value;
}

template <class T>
void store_as(void* to, T value) {
  std::memcpy(to, &value, sizeof value);
}

inline float as_float(uint32_t bits) { return std::bit_cast<float>(bits); }
inline uint32_t bits_of(float value) { return std::bit_cast<uint32_t>(value); }
inline uint64_t join_words(uint32_t low, uint32_t high) { return uint64_t{high} << 32 | low; }

// The lanes of a mask, in order, for a range-for.
class LanesOf {
 public:
  explicit LanesOf(uint64_t mask) : mask_(mask) {}
  LanesOf begin() const { return *this; }
  static LanesOf end() { return LanesOf(0); }
  size_t operator*() const { return std::countr_zero(mask_); }
  void operator++() { mask_ &= mask_ - 1; }
  bool operator==(const LanesOf&) const = default;

 private:
  uint64_t mask_;
};

// The lowest lane of a mask; lane 0 of an empty one.
inline size_t first_lane(uint64_t mask) { return std::countr_zero(mask) % kLanes; }

// All ones in the lanes of the mask, and zero in the others.
inline void expand_mask(uint64_t mask, Row& row) {
  for (uint32_t bit = 0; bit < 32; ++bit) {
    row[bit] = -(static_cast<uint32_t>(mask) >> bit & 1);
    row[bit + 32] = -(static_cast<uint32_t>(mask >> 32) >> bit & 1);
  }
}

// The sign bit of each lane.
inline uint64_t collect_mask(const Row& row) {
  uint64_t mask = 0;
#ifdef __AVX2__
  for (size_t lane = 0; lane < kLanes; lane += 8) {
    mask |= static_cast<uint64_t>(_mm256_movemask_ps(load_as<__m256>(&row[lane]))) << lane;
  }
#else
  for (size_t lane = 0; lane < kLanes; ++lane) mask |= uint64_t{row[lane] >> 31} << lane;
#endif
  return mask;
}

inline void copy_lanes(uint64_t mask, const Row& from, Row& to) {
  if (mask == kAllLanes) {
    to = from;
    return;
  }
  Row chosen;
  expand_mask(mask, chosen);
  VNODE_EACH_LANE to[lane] = (from[lane] & chosen[lane]) | (to[lane] & ~chosen[lane]);
}

}  // namespace gpuqual::vnode::isa
