// Modelled time, and the order that submissions and completions put into it.
#pragma once

#include <array>
#include <atomic>
#include <bitset>
#include <condition_variable>
#include <deque>
#include <functional>
#include <mutex>
#include <optional>
#include <unordered_map>
#include <vector>

#include "emulator/driver/timing.hpp"

namespace gpuqual::vnode {

// For each GPU, the modelled end of the latest work that the host may know to be done.
using Horizons = std::array<double, kMaxGpus>;

// Packets up to a write pointer. They start no sooner than the horizons as they stood then.
struct Submission {
  uint64_t end;
  Horizons horizons;
};

// A queue's side of the doorbell.
struct Inbox {
  uint64_t* write_pointer = nullptr;
  uint64_t seen = 0;
  std::deque<Submission> submissions;
  std::condition_variable filled;
  std::atomic<bool> closed = false;
};

// Each queue has a clock of its own, in nanoseconds, which only its work and its dependencies move
// on. Time that the host takes is not in it, so results do not depend on how busy the host is.
class Timeline {
 public:
  void attach(Inbox& inbox);
  void close(Inbox& inbox);

  // Looks at all write pointers, and tells whether any has moved.
  bool collect();
  // Blocks; none once the inbox is closed.
  std::optional<Submission> next(Inbox& inbox);
  // Blocks until memory that the host or another queue writes is `ready`. False if closed first.
  bool await(const Inbox& inbox, const std::function<bool()>& ready);

  // Places work that can start at `start`, and returns its end.
  double schedule(double start, const Demand& demand);

  // Work on these GPUs has ended. `announce` lets the host know, by writing to the word at
  // `address` if that is not 0.
  void complete(std::bitset<kMaxGpus> gpus, double end, uint64_t address,
                const std::function<void()>& announce);
  // When a queue last wrote to a word; 0 if none has.
  double written_at(uint64_t address);
  // Counts time that the driver takes outside any queue.
  void spend(const Horizons& durations);

 private:
  bool collect_locked();

  std::mutex mutex_;
  std::condition_variable completed_;
  std::vector<Inbox*> inboxes_;
  Horizons horizons_{};
  std::array<std::array<double, kMaxGpus + 1>, kMaxGpus + 1> path_free_at_{};
  std::unordered_map<uint64_t, double> written_at_;
};

// How long to sleep between two looks at something that last changed `quiet_seconds` ago.
std::chrono::duration<double> polling_interval(double quiet_seconds);

}  // namespace gpuqual::vnode
