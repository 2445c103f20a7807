// Preloaded, it makes the time of day jump between ten years ago and ten years ahead at each look.
#include <dlfcn.h>
#include <sys/time.h>

#include <atomic>
#include <ctime>

extern "C" int stepping_clock_gettime(clockid_t clock, timespec* now) asm("clock_gettime");
extern "C" time_t stepping_time(time_t* copy) asm("time");
extern "C" int stepping_gettimeofday(timeval* now, void* zone) asm("gettimeofday");

int stepping_clock_gettime(clockid_t clock, timespec* now) {
  constexpr time_t kTenYears = 10 * 365 * 86400;
  static const auto kReal =
      reinterpret_cast<decltype(&stepping_clock_gettime)>(dlsym(RTLD_NEXT, "clock_gettime"));
  static std::atomic<unsigned> looks;
  const int result = kReal(clock, now);
  if (clock == CLOCK_REALTIME) now->tv_sec += looks++ % 2 == 0 ? -kTenYears : kTenYears;
  return result;
}

time_t stepping_time(time_t* copy) {
  timespec now{};
  stepping_clock_gettime(CLOCK_REALTIME, &now);
  if (copy != nullptr) *copy = now.tv_sec;
  return now.tv_sec;
}

int stepping_gettimeofday(timeval* now, void* /*zone*/) {
  *now = {stepping_time(nullptr), 0};
  return 0;
}
