// Creating, setting and waiting for events.
#include "emulator/driver/events.hpp"

#include <algorithm>
#include <cerrno>

namespace gpuqual::vnode {

int Events::create(kfd::CreateEvent& request) {
  constexpr uint32_t kSignalSlots = 4096;
  constexpr uint32_t kFirstIdWithoutSlot = 1U << 30;
  const bool has_slot =
      request.type == kfd::EventType::kSignal || request.type == kfd::EventType::kDebug;
  const std::lock_guard lock(mutex_);
  uint32_t id = has_slot ? 1 : kFirstIdWithoutSlot;
  for (auto used = events_.find(id); used != events_.end() && used->first == id; ++used) ++id;
  if (id == kSignalSlots) return ENOSPC;
  events_.emplace(id, Event{request.type, request.auto_reset != 0});
  request.event_id = request.slot = request.trigger_data = id;
  request.page_offset = has_slot;  // the thunk brings its own page, and only tests this for zero
  return 0;
}

int Events::destroy(uint32_t id) {
  const std::lock_guard lock(mutex_);
  for (Waiter& waiter : waiters_) {
    for (uint32_t index = 0; index < waiter.request.count; ++index) {
      waiter.lost_event |= waiter.request.events[index].event_id == id;
    }
    if (waiter.lost_event) waiter.woken.notify_one();
  }
  return events_.erase(id) > 0 ? 0 : EINVAL;
}

void Events::Waiter::see(uint32_t index, const Event& event) {
  seen[index] = true;
  kfd::EventDetails& details = request.events[index].details;
  if (event.type != kfd::EventType::kSignal) {
    details = event.details;
  } else if (details.signal_age != 0) {
    details.signal_age = event.age;
  }
}

bool Events::Waiter::has_missed(uint32_t index, const Event& event) const {
  if (event.type != kfd::EventType::kSignal) return false;
  const uint64_t known_age = request.events[index].details.signal_age;
  return known_age != 0 && known_age != event.age;
}

bool Events::Waiter::is_done() const {
  const auto count = std::ranges::count(seen, true);
  return lost_event || (request.wait_for_all ? count == request.count : count > 0);
}

void Events::set(uint32_t id, Event& event) {
  ++event.age;
  bool awaited = false;
  for (Waiter& waiter : waiters_) {
    for (uint32_t index = 0; index < waiter.request.count; ++index) {
      if (waiter.request.events[index].event_id != id) continue;
      awaited = true;
      waiter.see(index, event);
      waiter.woken.notify_one();
    }
  }
  event.is_set = !event.auto_reset || !awaited;
}

int Events::set(uint32_t id) {
  const std::lock_guard lock(mutex_);
  const auto found = events_.find(id);
  if (found == events_.end()) return EINVAL;
  set(id, found->second);
  return 0;
}

int Events::reset(uint32_t id) {
  const std::lock_guard lock(mutex_);
  const auto found = events_.find(id);
  if (found == events_.end()) return EINVAL;
  found->second.is_set = false;
  return 0;
}

void Events::raise(kfd::EventType type, const kfd::EventDetails& details) {
  const std::lock_guard lock(mutex_);
  for (auto& [id, event] : events_) {
    if (event.type != type) continue;
    event.details = details;
    set(id, event);
  }
}

int Events::wait(kfd::WaitEvents& request) {
  std::unique_lock lock(mutex_);
  const auto waiter = waiters_.emplace(waiters_.end(), request);
  for (uint32_t index = 0; index < request.count; ++index) {
    const auto found = events_.find(request.events[index].event_id);
    waiter->lost_event |= found == events_.end();
    if (waiter->lost_event) continue;
    Event& event = found->second;
    if (event.is_set || waiter->has_missed(index, event)) waiter->see(index, event);
    if (event.auto_reset) event.is_set = false;
  }
  const bool done = waiter->woken.wait_for(lock, std::chrono::milliseconds(request.timeout_ms),
                                           [&] { return waiter->is_done(); });
  const bool failed = waiter->lost_event;
  waiters_.erase(waiter);
  request.result = failed ? kfd::WaitEvents::kFailed
                   : done ? kfd::WaitEvents::kComplete
                          : kfd::WaitEvents::kTimeout;
  return failed ? EINVAL : 0;
}

}  // namespace gpuqual::vnode
