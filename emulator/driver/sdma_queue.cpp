// A copy engine: the SDMA packets that the runtime writes.
#include <fmt/format.h>

#include <cstring>
#include <utility>

#include "emulator/driver/queue.hpp"

namespace gpuqual::vnode {
namespace {

constexpr double kCopyStartNs = 2000;

enum SdmaOperation : uint8_t {
  kNop = 0,
  kCopy = 1,
  kFence = 5,
  kInterrupt = 6,
  kPoll = 8,
  kAtomic = 10,
  kTimestamp = 13,
};

constexpr uint32_t field(uint32_t word, unsigned first_bit, unsigned bits) {
  return word >> first_bit & ((1U << bits) - 1);
}

class SdmaQueue : public Queue {
 public:
  using Queue::Queue;

 private:
  uint32_t word(unsigned index) {
    return memory_.at<const uint32_t>(ring_.ring + (position_ + 4 * index) % ring_.ring_bytes);
  }
  uint64_t double_word(unsigned index) { return word(index) | uint64_t{word(index + 1)} << 32; }

  uint64_t execute(uint64_t position, const Horizons& horizons) override {
    position_ = position;
    horizons_ = &horizons;
    const uint64_t next = position + 4 * run_packet(word(0));
    std::atomic_ref(memory_.at<uint64_t>(ring_.read_pointer)) = next;
    return next;
  }

  // Returns the packet's length in words.
  unsigned run_packet(uint32_t header) {
    const uint32_t operation = field(header, 0, 8);
    const uint32_t variant = field(header, 8, 8);
    if (operation == kNop) return 1 + field(header, 16, 14);
    if (operation == kCopy && variant == 0) return copy_linear();
    if (operation == kCopy && variant == 4) return copy_rectangle(1U << field(header, 29, 3));
    if (operation == kFence) return fence();
    if (operation == kInterrupt) return interrupt();
    if (operation == kTimestamp) return timestamp();
    if (operation == kPoll && field(header, 31, 1) == 0) return 6;  // of a register: a cache flush
    if (operation == kPoll && field(header, 28, 3) == 3) return poll_until_equal();
    if (operation == kAtomic && field(header, 25, 7) == 47) return add_64();
    give_up(fmt::format("the SDMA packet 0x{:08x} is not emulated", header));
  }

  unsigned copy_linear() {
    const bool dropped = begin_copy();
    copy(double_word(5), double_word(3), field(word(1), 0, 30) + 1, dropped);
    now_ += memory_.end_packet().migration_ns;
    return 7;
  }

  unsigned copy_rectangle(uint64_t element_bytes) {
    // A surface is five words: two of address, x and y, z and the row pitch, the slice pitch.
    const auto row = [&](unsigned surface, uint64_t y, uint64_t z) {
      const uint32_t xy = word(surface + 2);
      const uint32_t z_and_pitch = word(surface + 3);
      const uint64_t element = field(xy, 0, 14) +
                               (field(xy, 16, 14) + y) * (field(z_and_pitch, 13, 19) + 1) +
                               (field(z_and_pitch, 0, 11) + z) * (word(surface + 4) + 1);
      return double_word(surface) + element * element_bytes;
    };
    const bool dropped = begin_copy();
    const uint32_t size = word(11);
    for (uint32_t z = 0; z <= field(word(12), 0, 11); ++z) {
      for (uint32_t y = 0; y <= field(size, 16, 14); ++y) {
        copy(row(6, y, z), row(1, y, z), (field(size, 0, 14) + 1) * element_bytes, dropped);
      }
    }
    now_ += memory_.end_packet().migration_ns;
    return 13;
  }

  // Tells whether the copy is to be dropped.
  bool begin_copy() {
    if (!gpu_.survives_copy(process_.xnack)) hang();
    if (involved_.none()) now_ += kCopyStartNs;
    involved_[gpu_.index()] = true;
    return gpu_.drops_copy();
  }

  // The host cannot tell which GPU's engine made a copy between two, so it is on both timelines.
  void involve(int place) {
    if (place == kHost || involved_[place]) return;
    involved_[place] = true;
    now_ = std::max(now_, horizons_->at(place));
  }

  void note_links(int from, int to) const {
    if (from == to || process_.config.xgmi_mbps(from, to) > 0) return;
    for (const int end : {from, to}) {
      if (end != kHost) process_.gpus.at(end).note_pcie_transfer();
    }
  }

  LinkNoise* noise_between(int from, int to) {
    if (from == kHost || to == kHost) {
      const int gpu = from != kHost ? from : to != kHost ? to : gpu_.index();
      return process_.gpus.at(gpu).host_link_noise();
    }
    return process_.gpus.at(from).noise_towards(to);
  }

  void copy(uint64_t to, uint64_t from, uint64_t bytes, bool dropped) {
    for (uint64_t piece = 0; bytes > 0; to += piece, from += piece, bytes -= piece) {
      const auto [source, source_place] = memory_.locate(from, false);
      const auto [target, target_place] = memory_.locate(to, true);
      piece = std::min({bytes, source.end - from, target.end - to});
      if (!dropped) {
        std::byte* const arrived = target.host + (to - target.begin);
        std::memmove(arrived, source.host + (from - source.begin), piece);
        if (LinkNoise* noise = noise_between(source_place, target_place)) {
          noise->garble(arrived, piece);
        }
        enforce_stuck_bit(target);
      }
      note_links(source_place, target_place);
      involve(source_place);
      involve(target_place);
      now_ = process_.timeline.schedule(
          now_, copy_demand(process_.config, source_place, target_place, piece));
    }
  }

  void announce(uint64_t address, const std::function<void()>& write) {
    process_.timeline.complete(std::exchange(involved_, {}), now_, address, write);
  }

  unsigned fence() {
    const std::atomic_ref target(memory_.at<uint32_t>(double_word(1)));
    announce(double_word(1), [target, value = word(3)] { target = value; });
    return 4;
  }

  unsigned add_64() {
    const std::atomic_ref target(memory_.at<uint64_t>(double_word(1)));
    announce(double_word(1), [target, value = double_word(3)] { target += value; });
    return 8;
  }

  unsigned interrupt() {
    process_.events.set(field(word(1), 0, 28));
    return 2;
  }

  unsigned timestamp() {
    memory_.at<uint64_t>(double_word(1)) = clock_ticks();
    return 3;
  }

  unsigned poll_until_equal() {
    const std::atomic_ref polled(memory_.at<uint32_t>(double_word(1)));
    await_write(double_word(1),
                [polled, wanted = word(3), mask = word(4)] { return (polled & mask) == wanted; });
    return 6;
  }

  uint64_t position_ = 0;
  const Horizons* horizons_ = nullptr;
  std::bitset<kMaxGpus> involved_;  // in the copies since the last announcement
};

}  // namespace

std::unique_ptr<Queue> make_sdma_queue(Process& process, Gpu& gpu, const kfd::CreateQueue& ring) {
  return std::make_unique<SdmaQueue>(process, gpu, ring);
}

}  // namespace gpuqual::vnode
