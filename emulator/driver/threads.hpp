// Keeps the driver's own doings apart from the program's.
#pragma once

#include <pthread.h>

#include <csignal>
#include <functional>
#include <thread>
#include <utility>

namespace gpuqual::vnode {

// Marks a thread as running the driver's code. Memory that it unmaps meanwhile is the driver's
// own, and reporting that to the driver would take locks that the thread may hold.
class InsideDriver {
 public:
  InsideDriver() : before_(std::exchange(inside, true)) {}
  ~InsideDriver() { inside = before_; }
  InsideDriver(const InsideDriver&) = delete;
  InsideDriver& operator=(const InsideDriver&) = delete;

  static bool now() { return inside; }

 private:
  static inline thread_local bool inside = false;
  bool before_;
};

// A thread that takes none of the program's signals.
inline std::thread start_device_thread(const char* name, std::function<void()> work) {
  sigset_t all;
  sigset_t original;
  sigfillset(&all);
  pthread_sigmask(SIG_SETMASK, &all, &original);
  std::thread thread([name, work = std::move(work)] {
    const InsideDriver inside;
    pthread_setname_np(pthread_self(), name);
    work();
  });
  pthread_sigmask(SIG_SETMASK, &original, nullptr);
  return thread;
}

}  // namespace gpuqual::vnode
