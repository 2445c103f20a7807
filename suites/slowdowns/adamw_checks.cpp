// An optimiser step that batches its tensors must not be slower than one that loops over them.
#include "suites/slowdowns/adamw.hpp"

namespace gpuqual {

GPUQUAL_CHECK(AdamW, Forms,
              .purpose = "Four forms of an AdamW step agree, and foreach does not lose to the loop",
              .level = Level::kStandard, .finding = kind::kSlowKernargs,
              .measures = {"loop", "foreach", "device table", "fused"}, .seconds = 1) {
  AdamWStep step(check);
  const double loop = step.time(AdamWForm::kLoop);
  const double foreach = step.time(AdamWForm::kForeach);
  const double device_table = step.time(AdamWForm::kDeviceTable);
  step.time(AdamWForm::kFused);

  // Both move the same bytes, so where launches are cheap they come out level.
  constexpr double kLevel = 1.1;
  const bool arguments_are_slow = foreach > kMostArgumentCost * device_table;
  check.warn_unless(
      foreach <= kLevel * loop && !arguments_are_slow,
      fmt::format("foreach takes {:.0f} us and the loop {:.0f} us; with its 4 KB table in "
                  "device memory it takes {:.0f} us, so kernel arguments are {}",
                  foreach, loop, device_table,
                  arguments_are_slow ? "the cause" : "not the main cause"));
}

}  // namespace gpuqual
