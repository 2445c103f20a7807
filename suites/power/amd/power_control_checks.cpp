// Verified kernels while power settings are switched under them.
#include "suites/power/amd/power_switching.hpp"

namespace gpuqual {
namespace {

bool register_control(const std::string& name, const std::string& setting, Control control) {
  return register_check("PowerControl." + name,
                        {.purpose = "Results stay right while switching " + setting,
                         .level = Level::kStandard,
                         .finding = kind::kPowerControl,
                         .scope = Scope::kPackage,
                         .runtime = Runtime::kLater,  // a run that skips them need not start it
                         .seconds = 2},
                        [control](Check& check) { switch_under_load(check, control); });
}

const bool kControlsAreRegistered =
    register_control("Level", "the performance level", Control::kLevel) &&
    register_control("EngineClock", "the engine clock's limit", Control::kEngineClock) &&
    register_control("Determinism", "determinism mode", Control::kDeterminism) &&
    register_control("Cap", "the power cap", Control::kCap);

}  // namespace
}  // namespace gpuqual
