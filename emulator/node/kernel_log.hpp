// The node's kernel log, in the record format of /dev/kmsg, and what the driver writes to it.
#pragma once

#include <atomic>
#include <cstdint>
#include <string>
#include <string_view>

#include "emulator/node/config.hpp"

namespace gpuqual::vnode {

class KernelLog {
 public:
  KernelLog(std::string file, const NodeConfig& config, std::atomic<uint64_t>& sequence)
      : file_(std::move(file)), config_(config), sequence_(sequence) {}

  // A line that a program wrote to /dev/kmsg, with or without a "<level>" before it.
  void from_user(std::string_view line) const;

  void boot() const;
  void page_fault(int gpu, unsigned pasid, uint64_t address, bool from_shader) const;
  void oversubscribed(int gpu) const;
  void out_of_sdma_queues(int gpu, bool for_xgmi) const;
  void reset(int gpu, unsigned count) const;
  void resume(int gpu, bool succeeded) const;
  void left_bus(int gpu) const;
  void firmware_timeout(int gpu) const;
  void thermal_throttling(int gpu) const;
  void over_temperature(int gpu) const;
  void corrected_pcie_error(int gpu) const;
  void correctable_error(int gpu) const;
  void uncorrectable_error(int gpu) const;

 private:
  void append(int priority, std::string_view text, std::string_view details = "") const;
  void about(int gpu, int level, std::string_view text) const;
  void enumerate(int gpu) const;
  void probe(int gpu) const;
  void bad_pages(int gpu) const;

  std::string file_;
  const NodeConfig& config_;
  std::atomic<uint64_t>& sequence_;
};

}  // namespace gpuqual::vnode
