#include "core/node/vram_release.hpp"

#include <thread>
#include <utility>

namespace gpuqual {

OwnerlessVram await_vram_release(const std::function<OwnerlessVram()>& read, int64_t allowed,
                                 Seconds patience) {
  constexpr Seconds kLongestWait = 15s;
  const auto began = Clock::now();
  auto last_fall = began;
  OwnerlessVram now = read();
  while (now.bytes > allowed && since(last_fall) < patience && since(began) < kLongestWait) {
    std::this_thread::sleep_for(50ms);
    const OwnerlessVram before = std::exchange(now, read());
    if (now.bytes < before.bytes) last_fall = Clock::now();
  }
  return now;
}

}  // namespace gpuqual
