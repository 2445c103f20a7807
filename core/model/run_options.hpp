// What the user asked `gpuqual run` to do. option_table.hpp has the options that say it.
#pragma once

#include <filesystem>

#include "core/base/clock.hpp"
#include "core/model/result.hpp"
#include "core/model/test_sources.hpp"

namespace gpuqual {

// kSmall keeps a rehearsal short. It changes sizes and repeats, never what is checked.
enum class Budget { kFull, kSmall };

// Where the sensors of AMD GPUs are read. kAuto takes the first of the others that is installed.
enum class SensorChoice { kAuto, kRocmSmi, kAmdSmi, kSysfs };

// The part that the checks' own process needs.
struct CheckOptions {
  std::vector<std::string> gpus;  // numbers or PCI addresses; none: all. The first is under test
  std::optional<Xnack> xnack;     // none: both in a run, and in one process what it inherits
  uint64_t seed = 0;
  Budget budget = Budget::kFull;
  bool allow_power_control = false;
  bool allow_oversubscription = false;
  std::optional<double> idle_seconds;  // replaces the idle gaps that checks choose
  std::optional<double> burn_seconds;  // replaces the length that the burn chooses
};

struct RunOptions {
  static constexpr Seconds kDefaultTimeout = 30s;

  std::optional<Level> level;
  std::optional<Seconds> duration;
  std::string filter;
  std::optional<std::string> expect;  // [Nx]SKU, which may be one of the site's own
  std::optional<std::string> config;  // the paths of the site's files
  std::optional<std::string> baseline;
  bool strict = false;
  bool hold = false;  // stop at the first hang, and leave its process alive
  std::optional<std::filesystem::path> out;
  Seconds timeout = kDefaultTimeout;  // a step that takes longer is a hang
  SensorChoice sensors = SensorChoice::kAuto;
  std::vector<std::string> ignored_processes;  // names or pids, which make no GPU busy
  bool quiet = false;                          // print only the last line
  bool json = false;                           // print report.json in place of the text
  TestSources tests;
  int repeat = 1;                 // the least number of rounds
  std::vector<double> idle_gaps;  // if --idle has several; `checks` then has the longest
  std::vector<Switch> switches;
  CheckOptions checks;
  std::string command;                 // as typed, for the report
  std::vector<std::string> arguments;  // the words after `gpuqual`, for `run --resume`
  bool resumes = false;                // `out` holds the run so far

  // Of the built-in checks. Someone who names checks means them, whatever their level.
  Level effective_level() const;
  // For how long the run begins new rounds.
  Seconds effective_duration() const;
  std::vector<Xnack> modes() const;
  // Each idle gap, and then each switch. Switching keeps a GPU awake, so no condition has both.
  std::vector<Condition> conditions() const;
};

// Short enough to type, and exact in any JSON reader.
uint64_t fresh_seed();

constexpr Seconds kShortestBurn = 1s;
constexpr Seconds kLongestBurn = 24h;

// These throw std::invalid_argument, saying what would be right.
Seconds parse_timeout(const std::string& text);
Seconds parse_burn(const std::string& text);
std::filesystem::path parse_folder(const std::string& text);
// 0,2-3,0000:c3:00.0
std::vector<std::string> parse_gpu_list(const std::string& text);
// None for "both".
std::optional<Xnack> parse_xnack(const std::string& text);
// 0,6s. Shortest first.
std::vector<double> parse_idle_gaps(const std::string& text);
std::vector<Switch> parse_switches(const std::string& text);
int parse_repeat(const std::string& text);
Level parse_level(const std::string& text);
uint64_t parse_seed(const std::string& text);
SensorChoice parse_sensors(const std::string& text);
// rdcd,4711
std::vector<std::string> parse_process_list(const std::string& text);

GPUQUAL_DECLARE_ENUM(Budget);
GPUQUAL_DECLARE_ENUM(SensorChoice);
GPUQUAL_DECLARE_JSON(CheckOptions);

}  // namespace gpuqual
