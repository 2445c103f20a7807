// The loop that serves a queue.
#include "emulator/driver/queue.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include "emulator/driver/threads.hpp"

namespace gpuqual::vnode {

void Queue::start() {
  inbox_.write_pointer = &memory_.at<uint64_t>(ring_.write_pointer);
  thread_ = start_device_thread("vnode-queue", [this] { serve(); });
  process_.timeline.attach(inbox_);
}

void Queue::stop() {
  halt();
  thread_.join();
  gpu_.dismiss_queue(ring_.type);
}

uint64_t Queue::clock_ticks() const {
  const double rate =
      process_.config.fault_key(FaultKind::kSlowTimestamps, gpu_.index(), "factor", 1);
  return (process_.epoch_ns + static_cast<uint64_t>(rate * now_)) / kNanosecondsPerTick;
}

void Queue::serve() {
  try {
    uint64_t position = 0;
    while (const std::optional<Submission> submission = process_.timeline.next(inbox_)) {
      now_ = std::max(now_, submission->horizons.at(gpu_.index()));
      while (position < submission->end && !inbox_.closed) {
        position = execute(position, submission->horizons);
      }
    }
  } catch (const PageFault& fault) {
    gpu_.report_page_fault(fault, ring_.type == kfd::QueueType::kAql);
  } catch (const Halted&) {
    // Whoever halted the queue has told the runtime, if the real driver would.
  }
  memory_.end_packet();
}

void Queue::await(const std::function<bool()>& ready) {
  if (!ready() && !process_.timeline.await(inbox_, ready)) throw Halted{};
}

void Queue::await_write(uint64_t address, const std::function<bool()>& ready) {
  await(ready);
  now_ = std::max(now_, process_.timeline.written_at(address));
}

void Queue::hang() {
  while (process_.timeline.next(inbox_)) continue;
  throw Halted{};
}

void Queue::give_up(const std::string& reason) {
  constexpr int kInternalError = 70;
  fmt::print(stderr, "gpuqual-vnode: {}\n", reason);
  _exit(kInternalError);
}

}  // namespace gpuqual::vnode
