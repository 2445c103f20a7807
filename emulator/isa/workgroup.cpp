// A work-group: its waves, which take turns on one host thread, and its LDS.
#include "emulator/isa/workgroup.hpp"

#include <algorithm>
#include <mutex>

namespace gpuqual::vnode::isa {
namespace {

constexpr size_t kMaxSpareGroups = 16;
constexpr uint32_t kWaveSlotsPerCu = 32;

struct SpareGroups {
  std::mutex mutex;
  std::vector<std::unique_ptr<Workgroup>> groups;
};

SpareGroups& spare_groups() {
  static auto& spare = *new SpareGroups;
  return spare;
}

void reset_wave(Wave& wave, ThreadContext& context, const Kernel& kernel, const Extent& group_id) {
  const Dispatch& dispatch = context.dispatch;
  wave.state = Wave::kRunning;
  wave.indexed_operands = 0;
  wave.mode = kernel.mode;
  wave.block = &kernel.start;
  wave.pc = kernel.start.end;
  wave.context = &context;
  wave.busy = {};
  wave.clock = {};
  wave.polls = {};
  wave.scratch_per_lane = dispatch.packet.private_segment_size;
  wave.scratch.resize(kLanes * wave.scratch_per_lane);

  auto* next = std::copy(kernel.user_sgprs.begin(), kernel.user_sgprs.end(), wave.s.begin());
  for (size_t axis = 0; axis < 3; ++axis) {
    if (kernel.wants_group_id[axis]) *next++ = group_id[axis];
  }
  next[0] = next[1] = 0;  // work-group information and scratch offset, if they are wanted
  wave.s[kScc] = 0;
  wave.set_pair(kSharedBase, join_words(0, dispatch.queue->group_segment_aperture_base_hi));
  wave.set_pair(kPrivateBase, join_words(0, dispatch.queue->private_segment_aperture_base_hi));
}

// Waves start at scattered counts, so rare faults strike at their rate even in short waves.
void scatter_event_counters(Wave& wave, uint64_t identity) {
  uint64_t mixed = identity * 0x9e3779b97f4a7c15;
  mixed = (mixed ^ mixed >> 32) * 0x9e3779b97f4a7c15;
  wave.unstable_results = wave.hot_results = wave.opcode_results = wave.atomics = {mixed >> 8};
  wave.results.fill(wave.atomics);
}

}  // namespace

std::unique_ptr<Workgroup> Workgroup::obtain() {
  SpareGroups& spare = spare_groups();
  const std::lock_guard lock(spare.mutex);
  if (spare.groups.empty()) return std::make_unique<Workgroup>();
  std::unique_ptr<Workgroup> group = std::move(spare.groups.back());
  spare.groups.pop_back();
  return group;
}

void Workgroup::recycle(std::unique_ptr<Workgroup> group) {
  SpareGroups& spare = spare_groups();
  const std::lock_guard lock(spare.mutex);
  if (spare.groups.size() < kMaxSpareGroups) spare.groups.push_back(std::move(group));
}

void Workgroup::number_work_items(const Extent& size, bool packed) {
  if (size == numbered_size_ && packed == numbered_packed_) return;
  numbered_size_ = size;
  numbered_packed_ = packed;
  item_ids_.resize(wave_count_);
  uint32_t item = 0;
  for (uint32_t z = 0; z < size[2]; ++z) {
    for (uint32_t y = 0; y < size[1]; ++y) {
      for (uint32_t x = 0; x < size[0]; ++x, ++item) {
        std::array<Row, 3>& rows = item_ids_[item / kLanes];
        rows[0][item % kLanes] = packed ? x | y << 10 | z << 20 : x;
        rows[1][item % kLanes] = y;
        rows[2][item % kLanes] = z;
      }
    }
  }
}

void Workgroup::launch(ThreadContext& context, const Kernel& kernel, uint64_t index,
                       const ComputeUnit& cu, uint64_t turn) {
  Extent id;
  Extent size;
  uint64_t rest = index;
  for (size_t axis = 0; axis < 3; ++axis) {
    id[axis] = rest % kernel.groups[axis];
    rest /= kernel.groups[axis];
    size[axis] = std::min(kernel.group[axis], kernel.grid[axis] - id[axis] * kernel.group[axis]);
  }
  const size_t items = size[0] * size[1] * size[2];
  const bool packed = context.target.packed_work_item_ids;
  wave_count_ = (items + kLanes - 1) / kLanes;
  while (waves_.size() < wave_count_) waves_.push_back(std::make_unique_for_overwrite<Wave>());
  number_work_items(size, packed);
  // Not zeros, which would hide a kernel's reliance on what it never wrote.
  if (lds_.size() < kernel.lds_bytes) lds_.resize(kernel.lds_bytes, std::byte{0xfd});

  for (size_t number = 0; number < wave_count_; ++number) {
    Wave& wave = *waves_[number];
    reset_wave(wave, context, kernel, id);
    scatter_event_counters(wave, (context.dispatch.id << 32) + (index << 4) + number);
    wave.cu = &cu;
    wave.slot = (turn * wave_count_ + number) % kWaveSlotsPerCu;
    wave.lds = {lds_.data(), kernel.lds_bytes};
    wave.set_pair(kExec, kAllLanes >> (kLanes - std::min(kLanes, items - number * kLanes)));
    std::copy_n(item_ids_[number].begin(), packed ? 1 : 3, wave.v.begin());
  }
}

void Workgroup::release_barrier() {
  double last_arrival = 0;
  for (const auto& wave : waves()) last_arrival = std::max(last_arrival, wave->clock.now);
  for (const auto& wave : waves()) {
    if (wave->state != Wave::kAtBarrier) continue;
    wave->state = Wave::kRunning;
    wave->clock.now = last_arrival;
  }
}

Workgroup::Progress Workgroup::run_round() {
  Progress progress = Progress::kEnded;
  bool any_at_barrier = false;
  for (const auto& wave : waves()) {
    if (wave->state == Wave::kSleeping) wave->state = Wave::kRunning;
    if (wave->state == Wave::kRunning) run_time_slice(*wave);
    if (wave->state == Wave::kRunning) progress = Progress::kWorking;
    if (wave->state == Wave::kSleeping) {
      progress = std::max(progress, wave->polls.polled ? Progress::kPolling : Progress::kSleeping);
    }
    any_at_barrier |= wave->state == Wave::kAtBarrier;
  }
  if (progress != Progress::kEnded || !any_at_barrier) return progress;
  release_barrier();
  return Progress::kWorking;
}

}  // namespace gpuqual::vnode::isa
