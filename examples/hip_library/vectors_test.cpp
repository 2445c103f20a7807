#include "vectors.hpp"

#include <gtest/gtest.h>

#include <algorithm>
#include <chrono>
#include <cmath>
#include <memory>
#include <stdexcept>
#include <string>
#include <thread>

namespace {

void must(hipError_t status) {
  if (status != hipSuccess) throw std::runtime_error(hipGetErrorName(status));
}

using Array = std::unique_ptr<float[], hipError_t (*)(void*)>;

Array on_device(size_t size) {
  void* address = nullptr;
  must(hipMalloc(&address, size * sizeof(float)));
  return {static_cast<float*>(address), hipFree};
}

// Host memory that kernels can use too. It starts as zeros.
Array pinned(size_t size) {
  void* address = nullptr;
  must(hipHostMalloc(&address, size * sizeof(float), 0));
  std::fill_n(static_cast<float*>(address), size, 0.0F);
  return {static_cast<float*>(address), hipHostFree};
}

void expect_steps(const Array& x, size_t size, float first, float step) {
  must(hipDeviceSynchronize());
  for (size_t i = 0; i < size; ++i)
    ASSERT_EQ(x[i], first + step * static_cast<float>(i)) << "element " << i;
}

double seconds_to_copy(const Array& to, const Array& from, size_t size) {
  hipEvent_t start = nullptr;
  hipEvent_t stop = nullptr;
  must(hipEventCreate(&start));
  must(hipEventCreate(&stop));
  // The GPU is busy with this one while the timed one is queued.
  must(vectors::copy(to.get(), from.get(), size));
  must(hipEventRecord(start, nullptr));
  must(vectors::copy(to.get(), from.get(), size));
  must(hipEventRecord(stop, nullptr));
  must(hipEventSynchronize(stop));
  float milliseconds = 0;
  must(hipEventElapsedTime(&milliseconds, start, stop));
  must(hipEventDestroy(start));
  must(hipEventDestroy(stop));
  return 1e-3 * milliseconds;
}

TEST(CountUp, StopsAtTheEnd) {
  const Array x = pinned(1001);
  must(vectors::count_up(x.get(), 1000, 5));
  expect_steps(x, 1000, 5, 1);
  EXPECT_EQ(x[1000], 0);
}

TEST(Saxpy, AddsAMultiple) {
  const Array x = on_device(4096);
  const Array y = pinned(4096);
  must(vectors::count_up(x.get(), 4096, 1));
  must(vectors::count_up(y.get(), 4096, 10));
  must(vectors::saxpy(y.get(), 2, x.get(), 4096));
  expect_steps(y, 4096, 12, 3);
}

TEST(Saxpy, WorksInPlace) {
  const Array x = pinned(777);
  must(vectors::count_up(x.get(), 777, 1));
  must(vectors::saxpy(x.get(), 3, x.get(), 777));
  expect_steps(x, 777, 4, 4);
}

TEST(Copy, Bandwidth) {
  constexpr size_t kSize = 1 << 22;
  const Array from = on_device(kSize);
  const Array to = on_device(kSize);
  must(vectors::count_up(from.get(), kSize, 1));
  const double seconds = seconds_to_copy(to, from, kSize);
  ASSERT_GT(seconds, 0);
  const double gigabytes = 2e-9 * kSize * sizeof(float);  // read and written
  RecordProperty("bandwidth", std::to_string(std::lround(gigabytes / seconds)) + " GB/s");

  const Array seen = pinned(kSize);
  must(vectors::copy(seen.get(), to.get(), kSize));
  expect_steps(seen, kSize, 1, 1);
}

// A job that uploads, works on the CPU while the GPU falls asleep, and comes back for its data.
TEST(Copy, AfterPause) {
  constexpr size_t kSize = 1 << 18;
  const Array sent = pinned(kSize);
  const Array kept = on_device(kSize);
  const Array returned = pinned(kSize);
  for (size_t i = 0; i < kSize; ++i) sent[i] = static_cast<float>(i + 1);
  must(hipMemcpy(kept.get(), sent.get(), kSize * sizeof(float), hipMemcpyHostToDevice));
  std::this_thread::sleep_for(std::chrono::seconds(5));
  must(hipMemcpy(returned.get(), kept.get(), kSize * sizeof(float), hipMemcpyDeviceToHost));
  expect_steps(returned, kSize, 1, 1);
}

}  // namespace
