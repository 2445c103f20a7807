// vnode-driver-probe STEP: asks the driver directly what no ROCm library would, and prints the
// answers as "name value" lines. It runs only on a virtual node.
#include <fcntl.h>
#include <sys/ioctl.h>
#include <sys/mman.h>

#include <array>
#include <cerrno>
#include <cstdlib>
#include <iostream>
#include <map>
#include <string>

#include "emulator/driver/kfd_abi.hpp"

namespace gpuqual::vnode {
namespace {

using kfd::Request;

constexpr uint32_t kPageBytes = 4096;

void report(const char* name, uint64_t value) { std::cout << name << ' ' << value << std::endl; }

// Returns 0 or an errno.
template <class Arguments>
int ask(Request request, Arguments& arguments) {
  static const int fd = open("/dev/kfd", O_RDWR);
  return ioctl(fd, _IOWR('K', static_cast<unsigned>(request), Arguments), &arguments) ? errno : 0;
}

uint32_t gpu_id(size_t index) {
  std::array<kfd::Apertures, 2> apertures{};
  kfd::GetApertures request{apertures.data(), apertures.size()};
  ask(Request::kGetApertures, request);
  return apertures.at(index).gpu_id;
}

kfd::Allocate allocate_page(uint32_t gpu) {
  void* const place = mmap(nullptr, kPageBytes, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  kfd::Allocate page{.address = reinterpret_cast<uint64_t>(place),
                     .size = kPageBytes,
                     .gpu_id = gpu,
                     .flags = kfd::Allocate::kVram | kfd::Allocate::kWritable};
  ask(Request::kAllocate, page);
  return page;
}

int change_mapping(Request request, const kfd::Allocate& page, uint32_t gpu) {
  kfd::Map mapping{.handle = page.handle, .gpu_ids = &gpu, .count = 1};
  return ask(request, mapping);
}

int create_queue(uint32_t ring_bytes) {
  const kfd::Allocate page = allocate_page(gpu_id(0));
  change_mapping(Request::kMap, page, gpu_id(0));
  kfd::CreateQueue queue{.ring = page.address,
                         .write_pointer = page.address + kPageBytes - 8,
                         .read_pointer = page.address + kPageBytes - 16,
                         .ring_bytes = ring_bytes,
                         .gpu_id = gpu_id(0),
                         .type = kfd::QueueType::kSdma};
  return ask(Request::kCreateQueue, queue);
}

void free_buffer() {
  kfd::Allocate page = allocate_page(gpu_id(0));
  change_mapping(Request::kMap, page, gpu_id(0));
  report("while_mapped", ask(Request::kFree, page.handle));
  change_mapping(Request::kUnmap, page, gpu_id(0));
  report("once_unmapped", ask(Request::kFree, page.handle));
}

void map_to_peers() {
  int refused = 0;
  for (const size_t owner : {0, 1}) {
    refused += change_mapping(Request::kMap, allocate_page(gpu_id(owner)), gpu_id(1 - owner)) != 0;
  }
  report("refused", refused);
}

void create_rings() {
  report("odd", create_queue(3072));
  report("even", create_queue(2048));
}

kfd::EventDetails await_event(uint32_t id) {
  kfd::EventData event{.event_id = id};
  kfd::WaitEvents wait{.events = &event, .count = 1, .timeout_ms = 50'000};
  ask(Request::kWaitEvents, wait);
  return event.details;
}

void await_reset() {
  kfd::CreateEvent event{.type = kfd::EventType::kHardwareException};
  ask(Request::kCreateEvent, event);
  report("queue", create_queue(2048));
  const kfd::HardwareException reset = await_event(event.event_id).hardware;
  report("memory_lost", reset.memory_lost);
  report("cause", reset.cause);
}

void describe_device() {
  constexpr size_t kFlagsWord = 34;
  std::array<uint32_t, kFlagsWord + 1> device{};
  struct {
    void* reply;
    uint32_t reply_size, query;
  } request{device.data(), sizeof device, 0x16};
  ioctl(creat("/dev/dri/renderD128", 0), _IOW('d', 0x45, request), &request);
  report("device_id", device[0]);
  report("flags", device[kFlagsWord]);
}

}  // namespace
}  // namespace gpuqual::vnode

int main(int count, char** arguments) {
  using namespace gpuqual::vnode;
  if (count != 2 || !std::getenv("GPUQUAL_VIRTUAL_NODE")) return 2;
  const std::map<std::string, void (*)()> steps{{"free", free_buffer},
                                                {"peers", map_to_peers},
                                                {"rings", create_rings},
                                                {"reset", await_reset},
                                                {"device", describe_device}};
  steps.at(arguments[1])();
}
