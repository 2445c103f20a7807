// The process's memory as one queue of one GPU sees it.
#pragma once

#include <bitset>
#include <mutex>

#include "emulator/driver/process.hpp"
#include "emulator/isa/dispatch.hpp"

namespace gpuqual::vnode {

class GpuView : public AddressSpace {
 public:
  // What the accesses of one packet came to.
  struct Usage {
    std::bitset<kMaxGpus> peers;
    double migration_ns = 0;
  };

  GpuView(Process& process, int gpu) : process_(process), gpu_(gpu) {}

  MemorySpan translate(uint64_t address, bool write) override {
    return locate(address, write).span;
  }
  // Throws PageFault.
  Translation locate(uint64_t address, bool write);

  // For objects that do not cross a page.
  template <class T>
  T& at(uint64_t address) {
    const MemorySpan span = translate(address, !std::is_const_v<T>);
    return *reinterpret_cast<T*>(span.host + (address - span.begin));
  }

  Usage end_packet();

 private:
  Process& process_;
  int gpu_;
  std::mutex mutex_;
  std::bitset<kMaxGpus> peers_;
  SvmVisit visit_;
};

}  // namespace gpuqual::vnode
