#include "monitor/client/power_reading.hpp"

#include <map>
#include <memory>

namespace gpuqual {

bool read_power_settings(std::vector<Gpu>& gpus, MonitorLink& monitor, Seconds patience,
                         Sleepers sleepers) {
  // An answer may come after this function has given up.
  const auto answers = std::make_shared<std::map<size_t, std::optional<PowerControls>>>();
  size_t asked = 0;
  for (size_t i = 0; i < gpus.size(); ++i) {
    const Gpu& gpu = gpus[i];
    if (!is_first_listed(gpu, gpus) || (sleepers == Sleepers::kLeave && is_powered_down(gpu)))
      continue;
    ++asked;
    monitor.post(
        gpu.index, request::ReadControls(),
        [answers, i](const Answer<PowerControls>& answer) { (*answers)[i] = answer.value; });
  }
  for (const auto began = Clock::now(); answers->size() < asked && since(began) < patience;) {
    monitor.receive(patience - since(began));
  }

  for (const auto& [i, controls] : *answers) {
    if (!controls) continue;
    --asked;
    for (Gpu& gpu : gpus) {
      if (gpu.device_pci() == gpus[i].device_pci())
        gpu.performance_level = controls->settings.level;
      if (gpu.package != gpus[i].package || !controls->settings.cap_watts) continue;
      gpu.power_cap_w = controls->settings.cap_watts;
      gpu.default_power_cap_w = controls->default_cap_watts;
    }
  }
  return asked == 0;
}

}  // namespace gpuqual
