// A passive check: does a setting hold the GPU back?
#include <algorithm>

#include "core/judge/power_settings.hpp"
#include "core/node/power/state_folder.hpp"
#include "fixtures/check/check.hpp"
#include "monitor/client/power_reading.hpp"

namespace gpuqual {

GPUQUAL_CHECK(Node, PowerSettings,
              .purpose = "The power cap and the performance level are the default, or the site's",
              .level = Level::kHealth, .finding = kind::kPowerLimited, .runtime = Runtime::kNever) {
  const std::string& package = check.gpu().package;
  const auto skip_if_a_run_controls_it = [&] {
    if (std::ranges::count(recorded_packages(state_folder()), package) > 0)
      check.skip("another run of gpuqual has changed the settings");
  };
  skip_if_a_run_controls_it();
  if (check.setup().run_is_passive && is_powered_down(check.gpu()))
    check.skip("not measured: the GPU is suspended, and is left asleep");

  std::vector<Gpu> of_package = check.node().gpus;
  std::erase_if(of_package, [&](const Gpu& other) { return other.package != package; });
  if (!read_power_settings(of_package, check.monitor(), kMonitorPatience, Sleepers::kWake))
    check.block("the GPU's power settings could not be read");
  skip_if_a_run_controls_it();

  const Gpu& gpu = *std::ranges::find(of_package, check.gpu().index, &Gpu::index);
  const std::string settings = power_settings_text(gpu);
  if (settings.empty()) check.skip("the GPU does not show its power settings");
  check.note("settings", settings);
  if (!gpu.power_cap_w || !gpu.default_power_cap_w)
    check.not_judged("power cap", "the GPU does not show its power cap and the default");
  for (const Finding& finding : judge_power_settings(gpu, check.site()))
    check.report(finding.severity, finding.message, finding.pci);
  check.passed();
}

}  // namespace gpuqual
