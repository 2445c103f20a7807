// What a hunt repeats, the conditions that it varies, and how one trial ended.
#pragma once

#include "core/base/child.hpp"
#include "core/model/result.hpp"

namespace gpuqual::repro {

// A check that failed by lagging fails again only in a run that also has what it lagged behind.
// Such a trial runs these too, and is judged by its own GPU and mode alone.
struct Rivals {
  bool siblings = false;
  bool xnack_off = false;

  bool operator==(const Rivals&) const = default;
};

struct Conditions {
  std::string check;  // empty for the user's command
  uint64_t seed = 0;
  std::optional<int> gpu;      // none: all that the hunt may use
  std::optional<Xnack> xnack;  // none: not the hunt's to choose
  Seconds idle{};
  bool sdma_off = false;
  bool serialized = false;
  Rivals rivals;

  bool operator==(const Conditions&) const = default;
};

enum class Factor { kXnack, kIdle, kGpu, kSdma, kSerialization };

// A check or command, and the values that each factor can take for it. The likeliest stand first.
struct Subject {
  std::string check;
  uint64_t seed = 0;
  std::vector<std::optional<int>> gpus = {std::nullopt};
  std::vector<std::optional<Xnack>> modes = {std::nullopt};
  std::vector<Seconds> gaps = {0s};
  std::optional<Seconds> long_gap;  // tried now and then while nothing has failed
  bool varies_sdma = false;
  bool varies_serialization = false;
  bool sdma_off_is_likeliest = false;
  bool serialized_is_likeliest = false;
  Rivals rivals;
};

struct Trial {
  Conditions conditions;
  Status status = Status::kPass;
  std::string message;
  Seconds took{};
  Seconds longest_silence{};           // at most; idle gaps apart
  std::optional<std::string> folder;   // of its logs and evidence, if it failed
  std::optional<Seconds> idle_inside;  // the longest that a command itself left a GPU without load

  bool passed() const { return status == Status::kPass || status == Status::kWarn; }
};

// Less than this is the time that a program takes to start.
constexpr Seconds kNotableIdle = 2s;

using Trials = std::vector<Trial>;

const char* to_string(Factor factor);

// "XNACK on", "after 6 s idle". A command may idle by itself, so it has "no added idle".
std::string describe(const Conditions& conditions, Factor factor);
// "GPU 0, XNACK on, after 6 s idle, SDMA off"
std::string describe(const Conditions& conditions);
// The same, after the check's name if it is one.
std::string describe_with_check(const Conditions& conditions);

// The variables that turn SDMA off and serialisation on.
extern const Environment kSdmaOff;
extern const Environment kSerialized;

// Those of them that the conditions call for.
Environment runtime_settings(const Conditions& conditions);

}  // namespace gpuqual::repro
