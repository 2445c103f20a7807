// vnode-probe STEP...: an ordinary HIP program that prints what it finds, as "name value" lines.
#include <hip/hip_runtime_api.h>
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <csignal>
#include <cstdlib>
#include <cstring>
#include <fstream>
#include <functional>
#include <iostream>
#include <map>
#include <string>
#include <thread>
#include <vector>

#include "tests/emulator/probe_kernels.hpp"

namespace gpuqual::vnode::probe {
namespace {

constexpr size_t kMebibyte = 1 << 20;
constexpr size_t kWords = kMebibyte;  // 4 MiB
constexpr size_t kBytes = kWords * 4;

template <class Value>
void report(const std::string& name, const Value& value) {
  std::cout << name << ' ' << value << std::endl;
}

void check(hipError_t status) {
  if (status == hipSuccess) return;
  report("error", hipGetErrorName(status));
  _exit(1);
}

void finish() { check(hipDeviceSynchronize()); }

template <class T = uint32_t>
T* on_device(size_t bytes) {
  void* memory = nullptr;
  check(hipMalloc(&memory, bytes));
  return static_cast<T*>(memory);
}

template <class T = uint32_t>
T* pinned(size_t bytes) {
  void* memory = nullptr;
  check(hipHostMalloc(&memory, bytes, hipHostMallocCoherent));
  return static_cast<T*>(memory);
}

uint32_t* mapped(void* address = nullptr, int fd = -1) {
  const int flags = (fd < 0 ? MAP_PRIVATE | MAP_ANONYMOUS : MAP_SHARED) | (address ? MAP_FIXED : 0);
  return static_cast<uint32_t*>(mmap(address, kBytes, PROT_READ | PROT_WRITE, flags, fd, 0));
}

template <class T>
size_t count_wrong(const T* values, size_t count, T expected) {
  // This program is built without optimisation, and memcmp is not.
  const std::vector<T> right(1024, expected);
  size_t wrong = 0;
  for (const T* part = values; part < values + count; part += right.size()) {
    if (std::memcmp(part, right.data(), right.size() * sizeof(T)) == 0) continue;
    wrong += right.size() - std::count(part, part + right.size(), expected);
  }
  return wrong;
}

char** own_arguments = nullptr;

double microseconds_of(const std::function<void()>& work) {
  std::array<hipEvent_t, 2> events{};
  for (hipEvent_t& event : events) check(hipEventCreate(&event));
  check(hipEventRecord(events[0], nullptr));
  work();
  check(hipEventRecord(events[1], nullptr));
  check(hipEventSynchronize(events[1]));
  float milliseconds = 0;
  check(hipEventElapsedTime(&milliseconds, events[0], events[1]));
  // An event that ends while HIP 5.2 is still recording it gets the host's time, which is far
  // ahead.
  if (milliseconds < 0) execv("/proc/self/exe", own_arguments);
  return milliseconds * 1e3;
}

std::string pci_address(int device) {
  std::array<char, 32> address{};
  check(hipDeviceGetPCIBusId(address.data(), address.size(), device));
  return address.data();
}

int current_device() {
  int device = 0;
  check(hipGetDevice(&device));
  return device;
}

// Counts in PCI order, as faults do.
void use_gpu(int gpu) {
  int count = 0;
  check(hipGetDeviceCount(&count));
  std::multimap<std::string, int> devices;  // some runtimes give all partitions one address
  for (int device = 0; device < count; ++device) devices.emplace(pci_address(device), device);
  check(hipSetDevice(std::next(devices.begin(), gpu)->second));
}

std::string sysfs_path(const std::string& name) {
  return "/sys/bus/pci/devices/" + pci_address(current_device()) + "/" + name;
}

double sysfs_number(const std::string& name) {
  double value = -1;
  std::ifstream(sysfs_path(name)) >> value;
  return value;
}

void identify() {
  hipDeviceProp_t properties{};
  check(hipGetDeviceProperties(&properties, current_device()));
  report("isa", properties.gcnArchName);
  report("cus", properties.multiProcessorCount);
}

void time_triad() {
  constexpr size_t kArrayBytes = 16 * kMebibyte;
  auto* const a = on_device<float>(3 * kArrayBytes);
  const size_t count = kArrayBytes / sizeof(float);
  report("triad_gbps", 3e-3 * kArrayBytes / microseconds_of([&] {
                         usleep(20'000);  // the host's time is not the GPU's
                         triad(a, a + count, a + 2 * count, count);
                       }));
  check(hipFree(a));
}

void time_launches() {
  uint32_t* const words = on_device(4096);
  report("launch_us", microseconds_of([&] {
                        for (int launch = 0; launch < 100; ++launch) fill(words, 1024, 0);
                      }) / 100);
}

void copy_there_and_back() {
  uint32_t* const device = on_device(kBytes);
  uint32_t* const host = pinned(kBytes);
  std::memset(host, 0x5a, kBytes);
  report("to_device_gbps",
         1e-3 * kBytes / microseconds_of([&] {
           check(hipMemcpyAsync(device, host, kBytes, hipMemcpyHostToDevice, nullptr));
         }));
  std::vector<uint32_t> pageable(kWords);
  check(hipMemcpy(pageable.data(), device, kBytes, hipMemcpyDeviceToHost));
  report("wrong_after_copies", count_wrong(pageable.data(), kWords, 0x5a5a5a5aU));
}

void copy_rectangle() {
  constexpr size_t kSide = 256;
  auto* const host = pinned<uint8_t>(2 * kSide * kSide);
  auto* const device = on_device<uint8_t>(2 * kSide * kSide);
  for (size_t row = 0; row < kSide; ++row) std::memset(host + 2 * kSide * row, 9, kSide);
  check(hipMemcpy2D(device, kSide, host, 2 * kSide, kSide, kSide, hipMemcpyHostToDevice));
  check(hipMemcpy(host, device, kSide * kSide, hipMemcpyDeviceToHost));
  report("wrong_in_rectangle", count_wrong<uint8_t>(host, kSide * kSide, 9));
}

void test_memory() {
  constexpr size_t kTested = 32 * kMebibyte;
  uint32_t* const device = on_device(kTested);
  uint32_t* const host = pinned(kTested);
  fill(device, kTested / 4, 0);
  check(hipMemcpy(host, device, kTested, hipMemcpyDeviceToHost));
  report("wrong_words", count_wrong(host, kTested / 4, 0U));
  report("vram_used_mib", sysfs_number("mem_info_vram_used") / kMebibyte);
}

void compute() {
  constexpr size_t kThreads = 128 * 1024;  // enough to reach every CU
  auto* const products = pinned<float>(kThreads * sizeof(float));
  uint32_t* const counters = on_device(4096);
  fill(counters, 1024, 0);
  multiply_through_lds(products, kThreads, 3);
  count_threads(counters, kThreads);
  std::array<uint32_t, 2> counted{};
  check(hipMemcpy(counted.data(), counters, sizeof counted, hipMemcpyDeviceToHost));
  report("wrong_products", count_wrong(products, kThreads, 21.0F));
  report("lost_atomics", kThreads - counted[0] - counted[1]);
}

// A step that does not end within the probe's patience ends the process by SIGALRM.
unsigned patience_seconds = 0;

void dispatch_one_by_one() {
  uint32_t* const words = on_device(4096);
  for (int done = 1; done <= 12; ++done) {
    fill(words, 1024, 0);
    alarm(patience_seconds);
    finish();
    report("dispatched", done);
  }
  alarm(0);
}

void copy_once() {
  uint32_t* const device = on_device(kBytes);
  uint32_t* const host = pinned(kBytes);
  fill(device, 1024, 0);
  finish();
  alarm(patience_seconds);
  check(hipMemcpy(device, host, kBytes, hipMemcpyHostToDevice));
  alarm(0);
  report("copied", 1);
}

void watch_load() {
  uint32_t* const flag = pinned(4);
  spin_until_set(flag);
  while (sysfs_number("gpu_busy_percent") < 100) usleep(10'000);
  std::ifstream levels(sysfs_path("pp_dpm_sclk"));
  for (std::string line; std::getline(levels, line);) {
    if (line.ends_with('*')) report("loaded_mhz", std::stoi(line.substr(2)));
  }
  std::atomic_ref(*flag).store(1);
  finish();
}

void time_increment(const std::string& name, uint32_t* words) {
  report(name + "_us", microseconds_of([&] { increment(words, kWords); }));
}

void migrate() {
  uint32_t* words = nullptr;
  check(hipMallocManaged(reinterpret_cast<void**>(&words), kBytes));
  fill(on_device(4096), 1024, 0);
  finish();
  const double vram_before = sysfs_number("mem_info_vram_used");
  std::memset(words, 0, kBytes);
  time_increment("first_touch", words);
  time_increment("second_touch", words);
  report("migrated_mib", (sysfs_number("mem_info_vram_used") - vram_before) / kMebibyte);
  report("wrong_after_migration", count_wrong(words, kWords, 2U));
  std::memset(words, 0, kBytes);
  time_increment("after_cpu_write", words);
  std::memset(words, 0, kBytes);
  check(hipMemPrefetchAsync(words, kBytes, current_device(), nullptr));
  finish();
  time_increment("after_prefetch", words);
}

void touch_pageable() {
  uint32_t* const words = mapped();
  fill(words, kWords, 7);
  finish();
  report("wrong_in_pageable", count_wrong(words, kWords, 7U));
}

// Migrated pages meet system calls, other threads, a file and a new mapping at the same address.
void mistreat_pages() {
  uint32_t* const words = mapped();
  fill(words, kWords, 1);
  finish();
  const int file = memfd_create("pages", 0);
  size_t wrong = write(file, words, kBytes) != kBytes;
  uint32_t* const of_file = mapped(nullptr, file);
  increment(of_file, kWords);
  finish();
  wrong += pread(file, words, kBytes, 0) != kBytes;
  increment(words, kWords / 2);
  std::thread([&] { std::fill_n(words + kWords / 2, kWords / 2, 3); }).join();
  finish();
  report("wrong_after_mistreatment", wrong + count_wrong(words, kWords, 3U));

  const double vram_before = sysfs_number("mem_info_vram_used");
  mapped(words);
  report("released_mib", (vram_before - sysfs_number("mem_info_vram_used")) / kMebibyte);
  time_increment("remapped", words);
}

// A copy may leave pageable memory open to the GPU. That must end when the memory is freed.
void touch_reused_memory() {
  constexpr size_t kAlwaysMapped = 40 * kMebibyte;
  void* const first = std::calloc(kAlwaysMapped, 1);
  check(hipMemcpy(on_device(kAlwaysMapped), first, kAlwaysMapped, hipMemcpyHostToDevice));
  finish();
  std::free(first);
  auto* const second = static_cast<uint32_t*>(std::malloc(kAlwaysMapped));
  fill(second + kWords, 1024, 0);
  finish();
  std::free(second);
}

void write_to_peer(bool enable_access) {
  use_gpu(1);
  const int peer = current_device();
  uint32_t* const remote = on_device(kBytes);
  use_gpu(0);
  if (enable_access) check(hipDeviceEnablePeerAccess(peer, 0));
  report("peer_gbps", 1e-3 * kBytes / microseconds_of([&] { fill(remote, kWords, 5); }));
  uint32_t* const local = on_device(kBytes);
  for (const char* name : {"first_peer_copy_gbps", "peer_copy_gbps"}) {
    report(name,
           1e-3 * kBytes / microseconds_of([&] {
             check(hipMemcpyPeerAsync(local, current_device(), remote, peer, kBytes, nullptr));
           }));
  }
}

size_t wrong_on_device(const uint32_t* words, uint32_t expected) {
  std::vector<uint32_t> copy(kWords);
  check(hipMemcpy(copy.data(), words, kBytes, hipMemcpyDeviceToHost));
  return count_wrong(copy.data(), kWords, expected);
}

void fill_separate_buffers() {
  std::array<uint32_t*, 6> buffers{};
  for (uint32_t*& buffer : buffers) buffer = on_device(kBytes);
  for (uint32_t index = 0; index < buffers.size(); ++index) fill(buffers[index], kWords, index);
  size_t wrong = 0;
  for (uint32_t index = 0; index < buffers.size(); ++index) {
    wrong += wrong_on_device(buffers[index], index);
  }
  report("overwritten_words", wrong);
}

// Moves data from one GPU to another in each of the three ways.
void send_between(int sender, int receiver) {
  use_gpu(receiver);
  const int target = current_device();
  uint32_t* const arrived = on_device(kBytes);
  use_gpu(sender);
  const int source = current_device();
  uint32_t* const sent = on_device(kBytes);
  uint32_t* const zeros = on_device(kBytes);
  check(hipDeviceEnablePeerAccess(target, 0));
  constexpr uint32_t kOne = 0x3f800000;
  fill(sent, kWords, kOne);
  fill(arrived, kWords, 5);
  finish();
  use_gpu(receiver);
  report("wrong_stored", wrong_on_device(arrived, 5));
  check(hipDeviceEnablePeerAccess(source, 0));
  check(hipMemcpyPeer(arrived, target, sent, source, kBytes));
  finish();
  report("wrong_copied", wrong_on_device(arrived, kOne));
  triad(reinterpret_cast<float*>(arrived), reinterpret_cast<float*>(sent),
        reinterpret_cast<float*>(zeros), kWords);
  report("wrong_loaded", wrong_on_device(arrived, kOne));
}

void compute_everywhere() {
  constexpr size_t kThreads = 16 * 1024;
  int count = 0;
  check(hipGetDeviceCount(&count));
  int right = 0;
  for (int gpu = 0; gpu < count; ++gpu) {
    use_gpu(gpu);
    auto* const products = pinned<float>(kThreads * sizeof(float));
    multiply_through_lds(products, kThreads, 3);
    finish();
    right += count_wrong(products, kThreads, 21.0F) == 0;
  }
  report("gpus_that_compute", right);
}

void use_many_streams() {
  uint32_t* const words = on_device(4096);
  for (int count = 0; count < 32; ++count) {
    hipStream_t stream = nullptr;
    check(hipStreamCreate(&stream));
    check(hipMemsetAsync(words, 0, 4096, stream));
  }
  finish();
}

void stay_loaded() {
  uint32_t* const flag = pinned(4);
  auto* const products = pinned<float>(kBytes);
  spin_until_set(flag);
  multiply_through_lds(products, 1024, 3);
  while (sysfs_number("gpu_busy_percent") < 100) usleep(10'000);
  usleep(600'000);
  std::ifstream metrics(sysfs_path("gpu_metrics"));
  const auto field = [&](int offset) {
    uint16_t value = 0;
    metrics.seekg(offset).read(reinterpret_cast<char*>(&value), sizeof value);
    return value;
  };
  report("junction_celsius", field(6));
  report("engine_mhz", field(54));
  report("throttle_status", field(68));
  std::atomic_ref(*flag).store(1);
  finish();
  report("wrong_when_hot", count_wrong(products, 1024, 21.0F));
}

const std::map<std::string, std::function<void()>>& steps() {
  static const std::map<std::string, std::function<void()>> table{
      {"gpu1", [] { use_gpu(1); }},
      {"impatient", [] { patience_seconds = 2; }},
      {"sleep", [] { sleep(1); }},
      {"identify", identify},
      {"triad", time_triad},
      {"launches", time_launches},
      {"copies", copy_there_and_back},
      {"rectangle", copy_rectangle},
      {"memory", test_memory},
      {"compute", compute},
      {"dispatches", dispatch_one_by_one},
      {"copy", copy_once},
      {"load", watch_load},
      {"migrate", migrate},
      {"pageable", touch_pageable},
      {"mistreat", mistreat_pages},
      {"reuse", touch_reused_memory},
      {"peer", [] { write_to_peer(true); }},
      {"closed-peer", [] { write_to_peer(false); }},
      {"buffers", fill_separate_buffers},
      {"send", [] { send_between(0, 1); }},
      {"receive", [] { send_between(1, 0); }},
      {"streams", use_many_streams},
      {"heat", stay_loaded},
      {"everywhere", compute_everywhere},
      {"stop", [] { report("stopping", 1), pause(); }},
      {"trap", [] { trap(), finish(); }},
      {"die", [] { raise(SIGKILL); }},
  };
  return table;
}

}  // namespace
}  // namespace gpuqual::vnode::probe

int main(int count, char** arguments) {
  // So that HIP 7 too lets ROCr say what the driver reported.
  setenv("HIP_SKIP_ABORT_ON_GPU_ERROR", "0", /*replace=*/1);
  gpuqual::vnode::probe::own_arguments = arguments;
  gpuqual::vnode::probe::use_gpu(0);
  for (int index = 1; index < count; ++index) gpuqual::vnode::probe::steps().at(arguments[index])();
}
