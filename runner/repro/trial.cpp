#include "runner/repro/trial.hpp"

#include <fmt/format.h>

#include <array>

#include "core/base/text.hpp"

namespace gpuqual::repro {

const Environment kSdmaOff = {{"HSA_ENABLE_SDMA", "0"}};
// 3 waits both before and after each kernel or copy.
const Environment kSerialized = {{"AMD_SERIALIZE_COPY", "3"}, {"AMD_SERIALIZE_KERNEL", "3"}};

const char* to_string(Factor factor) {
  constexpr std::array kNames = {"xnack", "idle", "gpu", "sdma", "serialization"};
  return kNames.at(static_cast<size_t>(factor));
}

std::string describe(const Conditions& conditions, Factor factor) {
  switch (factor) {
    case Factor::kXnack:
      return fmt::format("XNACK {}", conditions.xnack ? to_string(*conditions.xnack) : "as given");
    case Factor::kIdle:
      if (conditions.idle > 0s) return fmt::format("after {:g} s idle", conditions.idle.count());
      return conditions.check.empty() ? "no added idle" : "no idle";
    case Factor::kGpu:
      return conditions.gpu ? fmt::format("GPU {}", *conditions.gpu) : "all GPUs";
    case Factor::kSdma:
      return conditions.sdma_off ? "SDMA off" : "SDMA on";
    case Factor::kSerialization:
      return conditions.serialized ? "serialisation" : "no serialisation";
  }
  return "";
}

std::string describe(const Conditions& conditions) {
  std::vector<std::string> parts;
  for (const auto& [factor, is_set] : {std::pair{Factor::kGpu, conditions.gpu.has_value()},
                                       {Factor::kXnack, conditions.xnack.has_value()},
                                       {Factor::kIdle, true},
                                       {Factor::kSdma, conditions.sdma_off},
                                       {Factor::kSerialization, conditions.serialized}}) {
    if (is_set) parts.push_back(describe(conditions, factor));
  }
  if (conditions.rivals.siblings && conditions.gpu) parts.front() += " beside its siblings";
  return join(parts);
}

std::string describe_with_check(const Conditions& conditions) {
  return trimmed(conditions.check + " " + describe(conditions));
}

Environment runtime_settings(const Conditions& conditions) {
  Environment settings;
  if (conditions.sdma_off) settings.insert(kSdmaOff.begin(), kSdmaOff.end());
  if (conditions.serialized) settings.insert(kSerialized.begin(), kSerialized.end());
  return settings;
}

}  // namespace gpuqual::repro
