#include "suites/power/steady_load.hpp"

#include <atomic>
#include <future>

#include "fixtures/hip/device.hpp"
#include "kernels/fma.hpp"
#include "kernels/parallel.hpp"

namespace gpuqual {

// A launch of the full budget is four waves for each SIMD and, at peak rate, about a millisecond.
SteadyLoad::SteadyLoad(Check& check)
    : device_(hip_device(check.gpu())),
      blocks_(check.by_budget(4 * check.gpu().compute_units, 8)),
      rounds_(check.by_budget(512, 8)),
      seed_(static_cast<uint32_t>(check.next_seed())),
      expected_(size_t{blocks_} * kernels::kFmaThreads) {
  constexpr int kLaunchesInFlight = 3;
  kernels::parallel_for(kernels::kFmaVariants, [&](size_t variant) {
    const auto value = kernels::fma_reference<float>(variant, rounds_, seed_);
    for (size_t i = variant; i < expected_.size(); i += kernels::kFmaVariants) expected_[i] = value;
  });
  slots_.reserve(kLaunchesInFlight);
  for (int i = 0; i < kLaunchesInFlight; ++i) {
    slots_.push_back({Buffer<float>(expected_.size(), Memory::kPinned), make_event()});
  }
}

void SteadyLoad::launch(Slot& slot) const {
  std::memset(slot.out.data(), 0xff, slot.out.bytes());  // poison() would wait for the others
  HIP_CHECK(kernels::fma_chains(slot.out.data(), blocks_, rounds_, seed_));
  HIP_CHECK(hipEventRecord(slot.done.get(), nullptr));
}

Comparison SteadyLoad::collect(const Slot& slot) const {
  HIP_CHECK(hipEventSynchronize(slot.done.get()));
  if (std::memcmp(slot.out.data(), expected_.data(), slot.out.bytes()) == 0) {
    return {.compared = expected_.size()};
  }
  return compare_exact(std::span(slot.out.data(), slot.out.size()),
                       [&](size_t i) { return expected_[i]; });
}

Comparison SteadyLoad::run_while(const std::function<bool()>& wanted) {
  Comparison all;
  size_t launched = 0;
  size_t collected = 0;
  do {
    launch(slots_[launched++ % slots_.size()]);
    if (launched - collected == slots_.size())
      all.merge(collect(slots_[collected++ % slots_.size()]));
  } while (wanted());
  while (collected < launched) all.merge(collect(slots_[collected++ % slots_.size()]));
  return all;
}

Comparison SteadyLoad::run_during(const std::function<void()>& meanwhile) {
  std::atomic<bool> started = false;
  std::atomic<bool> wanted = true;
  std::future<Comparison> load = std::async(std::launch::async, [&] {
    HIP_CHECK(hipSetDevice(device_));
    return run_while([&] {
      started = true;
      return wanted.load();
    });
  });
  while (!started) {
    if (load.wait_for(200us) == std::future_status::ready) return load.get();  // which throws
  }
  try {
    meanwhile();
  } catch (...) {
    wanted = false;
    throw;
  }
  wanted = false;
  return load.get();
}

}  // namespace gpuqual
