// Memory, vector units and matrix cores at full load, on all GPUs together.
#include "suites/power/burn.hpp"

namespace gpuqual {

GPUQUAL_CHECK(Burn, Sustained,
              .purpose = "Results, rate, clock and temperature hold while all GPUs draw full power",
              .level = Level::kStandard, .finding = "thermal", .scope = Scope::kTogether,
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
