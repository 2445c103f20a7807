// KFD, for one process.
#pragma once

#include <map>
#include <memory>
#include <mutex>

#include "emulator/driver/process.hpp"
#include "emulator/driver/queue.hpp"
#include "emulator/sysfs/folder.hpp"

namespace gpuqual::vnode {

// Functions that return an int return 0 or an errno.
class Driver {
 public:
  // `slot` must be the calling thread's, which then has to call watch().
  Driver(const Node& node, int slot);

  int ioctl(kfd::Request request, void* argument);
  void unmapped(uint64_t address, uint64_t size);
  // Stands in for the doorbells and for interrupts from the GPUs.
  [[noreturn]] void watch();

 private:
  Gpu& gpu_with_id(uint32_t id);
  int get_apertures(kfd::GetApertures& request) const;
  int set_xnack_mode(int32_t& mode);
  int shared_memory(kfd::Svm& request);
  int create_queue(kfd::CreateQueue& request);
  int destroy_queue(uint32_t id);
  int set_cu_mask(const kfd::SetCuMask& request);
  void forget_translations();
  void halt_queues(int gpu);

  Process process_;
  Folder sysfs_;
  std::mutex queues_mutex_;
  std::map<uint32_t, std::unique_ptr<Queue>> queues_;
  std::atomic<double> last_activity_ = 0;
};

}  // namespace gpuqual::vnode
