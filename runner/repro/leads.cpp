#include "runner/repro/leads.hpp"

#include <algorithm>

#include "core/base/text.hpp"

namespace gpuqual::repro {
namespace {

constexpr double kSuggestiveChance = 0.1;
constexpr double kFailuresAvoided = 2;

// Empty unless the change is one of a variable, away from a plain run.
std::string setting_for(const Contrast& contrast) {
  const Conditions& other = contrast.others.front();
  const auto assignments = [](const Environment& variables) {
    return join(texts_of(variables,
                         [](const auto& name, const auto& value) { return name + "=" + *value; }),
                " ");
  };
  if (contrast.factor == Factor::kSdma && other.sdma_off) return assignments(kSdmaOff);
  if (contrast.factor == Factor::kSerialization && other.serialized)
    return assignments(kSerialized);
  return contrast.factor == Factor::kXnack && other.xnack == Xnack::kOff ? "HSA_XNACK=0" : "";
}

}  // namespace

std::vector<Contrast> likely_contrasts(const Assessment& assessment) {
  std::vector<Contrast> likely = assessment.contrasts;
  std::erase_if(likely, [](const Contrast& contrast) {
    return contrast.effect != Effect::kUndecided || contrast.chance > kSuggestiveChance;
  });
  std::ranges::stable_sort(likely, {}, &Contrast::chance);
  return likely;
}

std::vector<Workaround> workarounds_seen(const Assessment& assessment) {
  std::vector<Workaround> found;
  for (const Factor factor : {Factor::kSdma, Factor::kXnack, Factor::kSerialization}) {
    for (const Contrast& contrast : assessment.contrasts) {
      const bool is_telling = contrast.chance <= kSuggestiveChance ||
                              contrast.tally.trials * assessment.tally.rate() >= kFailuresAvoided;
      if (contrast.factor != factor || contrast.tally.failures > 0 || !is_telling) continue;
      if (const std::string setting = setting_for(contrast); !setting.empty()) {
        found.push_back({setting, contrast.tally});
      }
    }
  }
  return found;
}

}  // namespace gpuqual::repro
