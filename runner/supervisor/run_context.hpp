// What the lanes of a run share.
#pragma once

#include "core/judge/site/site.hpp"
#include "core/model/check_setup.hpp"
#include "core/model/option_table.hpp"
#include "runner/supervisor/busy_gpus.hpp"
#include "runner/supervisor/kernel_log.hpp"
#include "runner/supervisor/ras_watch.hpp"
#include "runner/supervisor/sensor_watch.hpp"
#include "runner/supervisor/virtual_node.hpp"
#include "runner/user_tests/user_test.hpp"

namespace gpuqual {

class PowerSwitches;

struct RunContext {
  const RunOptions& options;
  const Site& site;
  const Inventory& node;
  std::vector<Gpu> gpus;  // under test
  MonitorLink& monitor;
  Recorder& recorder;
  bool covers_quick = false;  // the run has every check of that level that works a GPU
  KernelLog kernel_log{node, gpus, recorder};
  std::map<int, SensorWatch> sensors;
  std::map<std::string, RasWatch> ras;  // by device, since partitions share their counters
  BusyGpus busy{recorder, kernel_log, {node, options.ignored_processes, sensors, recorder}};
  uint64_t round_seed = 0;
  bool is_passive = false;  // the whole run
  std::optional<Recollection> recollection;
  std::optional<std::string> host_trouble;  // that keeps the present phase from running

  std::vector<UserTest> tests;
  PowerSwitches* switches = nullptr;  // while the condition is a switch

  // By GPU, the hang or crash after which it must show that it answers, or has failed to.
  std::map<int, std::string> suspect;
  std::map<int, std::string> lost;
  bool has_stacks = false;  // of a hung process

  std::string repeat_command(const Case& which) const {
    return command_here(options_to_repeat(options, which, round_seed));
  }

  const Gpu& gpu(int index) const { return node.find(std::to_string(index)); }
};

}  // namespace gpuqual
