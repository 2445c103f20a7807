// KFD events: how the runtime sleeps until the GPU interrupts.
#pragma once

#include <condition_variable>
#include <list>
#include <map>
#include <mutex>
#include <vector>

#include "emulator/driver/kfd_abi.hpp"

namespace gpuqual::vnode {

// Functions that return an int return 0 or an errno.
class Events {
 public:
  int create(kfd::CreateEvent& request);
  int destroy(uint32_t id);
  int set(uint32_t id);
  int reset(uint32_t id);
  int wait(kfd::WaitEvents& request);

  // Sets every event of an exception's type.
  void raise(kfd::EventType type, const kfd::EventDetails& details);

 private:
  struct Event {
    kfd::EventType type;
    bool auto_reset;
    bool is_set = false;
    kfd::EventDetails details{};
    uint64_t age = 1;  // grows with each setting, so that several threads can wait and miss none
  };

  struct Waiter {
    explicit Waiter(kfd::WaitEvents& wanted) : request(wanted), seen(wanted.count) {}

    kfd::WaitEvents& request;
    std::vector<bool> seen;
    bool lost_event = false;
    std::condition_variable woken;

    void see(uint32_t index, const Event& event);
    bool has_missed(uint32_t index, const Event& event) const;
    bool is_done() const;
  };

  void set(uint32_t id, Event& event);

  std::mutex mutex_;
  std::map<uint32_t, Event> events_;
  std::list<Waiter> waiters_;
};

}  // namespace gpuqual::vnode
