// What a hunt repeats, the conditions that it varies, and how one trial ended.
#pragma once

#include "core/base/child.hpp"
#include "core/model/result.hpp"

namespace gpuqual::repro {

struct Conditions {
  std::string check;  // empty for the user's command
  uint64_t seed = 0;
  std::optional<int> gpu;      // none: all that the hunt may use
  std::optional<Xnack> xnack;  // none: not the hunt's to choose
  Seconds idle{};
  bool sdma_off = false;
  bool serialized = false;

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
};

struct Trial {
  Conditions conditions;
  Status status = Status::kPass;
  std::string message;
  Seconds took{};
  Seconds longest_silence{};          // at most; idle gaps apart
  std::optional<std::string> folder;  // of its logs and evidence, if it failed

  bool passed() const { return status == Status::kPass || status == Status::kWarn; }
};

using Trials = std::vector<Trial>;

const char* to_string(Factor factor);

// "XNACK on", "after 6 s idle"
std::string describe(const Conditions& conditions, Factor factor);
// "GPU 0, XNACK on, after 6 s idle, SDMA off"
std::string describe(const Conditions& conditions);

// The variables that turn SDMA off and serialisation on.
extern const Environment kSdmaOff;
extern const Environment kSerialized;

// Those of them that the conditions call for.
Environment runtime_settings(const Conditions& conditions);

}  // namespace gpuqual::repro
