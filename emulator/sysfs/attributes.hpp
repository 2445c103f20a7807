// The sysfs files of a GPU whose text changes, or that act on the GPU when written.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "emulator/node/node.hpp"

namespace gpuqual::vnode {

// The GPU that an attribute is about, with the node locked.
struct Subject {
  const NodeConfig& config;
  const LockedNode& node;
  int gpu;
  int process_slot;

  const Sku& sku() const { return config.sku(); }
  GpuState& state() const { return node.gpu(gpu); }
  Power& power() const { return state().power; }
  bool is_primary_die() const { return config.primary_die(gpu) == gpu; }
  // A reading of Power, summed over the dies of the package.
  double package_total(double (Power::*reading)() const) const;
};

// Whether the files are those of Linux 7.2, where they differ from those of 6.12.
bool has_recent_driver(const NodeConfig& config);

using Words = std::vector<std::string>;

struct Attribute {
  enum Home : uint8_t { kDevice, kHwmon, kProcess, kPciDevice, kRootPort };
  enum Source : uint8_t {
    kKernel,
    kFirmware,  // asking it wakes the GPU; a guest has no such files
    kLatch,     // asking clears it, so it is asked once for each open
    kNowhere,   // the file is there, but the driver cannot answer
  };

  Home home;
  std::string_view name;
  Source source;
  bool (*exists)(const NodeConfig& config, int gpu);
  std::string (*show)(const Subject& subject);
  bool (*store)(const Subject& subject, const Words& words) = nullptr;
};

std::span<const Attribute> attributes();

// An attribute of one GPU, as a number.
struct AttributeId {
  size_t index = 0;  // in attributes()
  int gpu = 0;
  int process_slot = 0;

  int64_t number() const { return (process_slot * kMaxGpus + gpu) * 256 + index; }
  static AttributeId from(int64_t number) {
    return {static_cast<size_t>(number % 256), static_cast<int>(number / 256 % kMaxGpus),
            static_cast<int>(number / 256 / kMaxGpus)};
  }
  const Attribute& attribute() const { return attributes()[index]; }
};

// Both return 0 or the driver's errno, and block where the driver would.
int show_attribute(const Node& node, AttributeId id, std::string& text);
int store_attribute(const Node& node, AttributeId id, std::string_view text);

std::string show_perf_level(const Subject& gpu);
bool store_perf_level(const Subject& gpu, const Words& words);

std::string show_engine_levels(const Subject& gpu);
bool store_engine_levels(const Subject& gpu, const Words& words);

std::string show_memory_levels(const Subject& gpu);
bool store_memory_levels(const Subject& gpu, const Words& words);

// Clocks that bear on no time of the model.
enum class SideClock : uint8_t { kFabric, kSoc, kVideo, kDecoder };
unsigned side_clock_mhz(const Subject& gpu, SideClock clock);
std::string show_side_clock(const Subject& gpu, SideClock clock);

std::string show_clock_range(const Subject& gpu);
bool store_clock_range(const Subject& gpu, const Words& words);

std::string show_umc_errors(const Subject& gpu);
std::string show_xgmi_wafl_errors(const Subject& gpu);
// Of a block in which no fault causes any.
std::string show_block_errors(const Subject& gpu);
std::string show_bad_pages(const Subject& gpu);
// A read clears it.
std::string show_xgmi_error(const Subject& gpu);

std::string aer_correctable_text(unsigned bad_packets, unsigned replay_timeouts);
// `severity` is FATAL or NONFATAL.
std::string aer_uncorrectable_text(std::string_view severity);

// Table 1.3 on MI100 and MI200, and 1.7 on MI300.
std::string show_gpu_metrics(const Subject& gpu);

}  // namespace gpuqual::vnode
