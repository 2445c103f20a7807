// What the user asked `gpuqual run` to do.
#pragma once

#include <filesystem>

#include "core/base/clock.hpp"
#include "core/model/check_options.hpp"
#include "core/profiles/profile.hpp"

namespace gpuqual {

struct RunOptions {
  std::optional<Level> level;
  std::optional<Seconds> duration;
  std::vector<Xnack> modes = {Xnack::kOff, Xnack::kOn};
  std::string filter;
  std::optional<NodeName> expect;
  bool strict = false;
  bool hold = false;  // stop at the first hang, and leave its process alive
  std::optional<std::filesystem::path> out;
  Seconds timeout = 30s;  // a step that takes longer is a hang
  CheckOptions checks;
  std::string command;  // as typed, for the report

  // Someone who names checks means them, whatever their level.
  Level effective_level() const;

  // The command that runs one case again, as this run did. Its arguments alone stay in the
  // virtual node in which they are run, where the command makes a new one.
  std::vector<std::string> repeat_arguments(const Case& which, uint64_t seed) const;
  std::string repeat_command(const Case& which, uint64_t seed) const;
};

// These throw std::invalid_argument, saying what would be right.

// 90, 1.5s, 200ms, 10m, 2h, 1d, 1h30m
Seconds parse_duration(const std::string& text);
Seconds parse_timeout(const std::string& text);
Seconds parse_burn(const std::string& text);
std::filesystem::path parse_folder(const std::string& text);
// 0,2-3,0000:c3:00.0
std::vector<std::string> parse_gpu_list(const std::string& text);
// on, off or both
std::vector<Xnack> parse_modes(const std::string& text);
Level parse_level(const std::string& text);
uint64_t parse_seed(const std::string& text);

}  // namespace gpuqual
