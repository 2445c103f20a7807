#include "suites/links/flows.hpp"

#include <algorithm>
#include <atomic>

#include "core/base/clock.hpp"
#include "kernels/gate.hpp"

namespace gpuqual {

std::map<int, Timing> FlowTimer::time(const std::vector<Flow>& flows, const TimingPlan& plan,
                                      const std::function<void()>& poison) {
  FlowsByDevice by_device;
  for (const Flow& flow : flows) by_device[flow.device].push_back(&flow);
  const std::atomic_ref<int> open(*gate_.data());

  open = 1;
  const auto began = Clock::now();
  do {
    enqueue(by_device, 1);
    for (const auto& [device, own] : by_device) await_seconds(device, own.size());
  } while (since(began) < plan.warm_up);
  poison();

  std::map<int, std::vector<double>> seconds;
  const auto is_noisy = [](const auto& samples) {
    return median_and_spread(samples.second).spread > kQuietSpread;
  };
  // Links are seldom quiet, and there are many, so noise only doubles the samples.
  for (int sample = 0; sample < 2 * plan.samples; ++sample) {
    if (sample >= plan.samples && std::ranges::none_of(seconds, is_noisy)) break;
    open = 0;
    enqueue(by_device, plan.launches_per_sample);
    open = 1;
    for (const auto& [device, own] : by_device) {
      seconds[device].push_back(await_seconds(device, own.size()) / plan.launches_per_sample);
    }
    if (since(began) >= plan.longest) break;
  }
  std::map<int, Timing> timings;
  for (const auto& [device, samples] : seconds) timings[device] = median_and_spread(samples);
  return timings;
}

void FlowTimer::enqueue(const FlowsByDevice& flows, int launches) {
  for (const auto& [device, own] : flows) {
    HIP_CHECK(hipSetDevice(device));
    std::vector<Track>& tracks = tracks_[device];
    if (tracks.size() < own.size()) tracks.resize(own.size());
    const Track& first = tracks.front();
    HIP_CHECK(kernels::wait_at_gate(gate_.data(), first.stream.get()));
    HIP_CHECK(hipEventRecord(first.start.get(), first.stream.get()));
    for (size_t i = 0; i < own.size(); ++i) {
      hipStream_t stream = tracks[i].stream.get();
      if (i > 0) HIP_CHECK(hipStreamWaitEvent(stream, first.start.get(), 0));
      for (int launch = 0; launch < launches; ++launch) HIP_CHECK(own[i]->enqueue(stream));
      HIP_CHECK(hipEventRecord(tracks[i].stop.get(), stream));
    }
  }
}

double FlowTimer::await_seconds(int device, size_t flows) {
  HIP_CHECK(hipSetDevice(device));
  const std::vector<Track>& tracks = tracks_.at(device);
  float longest = 0;
  for (const Track& track : std::span(tracks).first(flows)) {
    float milliseconds = 0;
    HIP_CHECK(hipEventSynchronize(track.stop.get()));
    HIP_CHECK(hipEventElapsedTime(&milliseconds, tracks.front().start.get(), track.stop.get()));
    longest = std::max(longest, milliseconds);
  }
  return 1e-3 * longest;
}

}  // namespace gpuqual
