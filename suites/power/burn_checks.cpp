// Memory, vector units and matrix cores at full load, on all GPUs together. The burn fails if:
//   a result is wrong (burn_load.cpp), or the GPU reaches its critical temperature (burn.cpp);
//   its rate falls in some window (burn_record.cpp), or its clock is stuck (busy_clock.cpp);
//   its worst rate is behind that of like GPUs, by the margin that all steady measurements have.
// Like any check, it also fails on a hang, a crash, a site's limit or an error that the driver logs
// or counts.
#include "suites/power/burn.hpp"

namespace gpuqual {

GPUQUAL_CHECK(Burn, Sustained,
              .purpose = "Results, rate, clock and temperature hold while all GPUs draw full power",
              .level = Level::kStandard, .finding = kind::kThermal, .scope = Scope::kTogether,
              .once = true,
              .measures = {"worst *", "lowest *", "highest *", "least thermal margin",
                           "time to settle"},
              .seconds = 70) {
  const Seconds duration(check.options().burn_seconds.value_or(check.by_budget(60, 8)));
  const auto cool = chip_temperature(check);
  BurnLoad load(check);
  check.rendezvous();
  const BurnRecord record = burn(check, load, duration);
  if (!record.windows.empty()) judge_burn(check, record);
  if (cool) await_cooling(check, *cool);
}

}  // namespace gpuqual
