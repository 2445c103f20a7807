// The timestamps that profilers show for the kernels of one queue.
#include "fixtures/check/check.hpp"
#include "suites/runtime/amd/relay.hpp"

namespace gpuqual {

GPUQUAL_CHECK(Timestamps, OneQueue,
              .purpose = "Kernels of one queue run in order, and their timestamps say so",
              .level = Level::kStandard, .finding = kind::kMisorderedKernels,
              .measures = {"overlaps", "worst overlap", "ties", "negative durations"}) {
  const TextMap& versions = check.gpu().firmware;
  const std::string firmware = versions.contains("mec") ? versions.at("mec") : "unknown";
  check.note("command processor firmware", firmware);

  const uint32_t count = check.by_budget(4096, 512);
  check.step("dispatch through an HSA queue");
  const TimestampTally tally = tally_timestamps(run_relay(check.gpu(), *check.xnack(), count));
  check.measure("overlaps", tally.overlaps, "dispatches");
  check.measure("worst overlap", static_cast<double>(tally.worst_overlap_ns), "ns");
  check.measure("ties", tally.ties, "dispatches");
  check.measure("negative durations", tally.negative_durations, "dispatches");

  const std::string evidence = fmt::format("{} overlap by the kernels' own clock; firmware {}",
                                           tally.kernel_clock_overlaps, firmware);
  if (!check.expect(tally.misordered == 0,
                    fmt::format("{} of {} dispatches missed the write of the one before; {}",
                                tally.misordered, count, evidence))) {
    return;
  }

  check.warn_unless(
      tally.overlaps + tally.ties + tally.negative_durations + tally.kernel_clock_overlaps == 0,
      fmt::format(
          "{} dispatches ran in order, but by their timestamps {} overlap (by up to {} ns), "
          "{} tie and {} end before they start; {}",
          count, tally.overlaps, tally.worst_overlap_ns, tally.ties, tally.negative_durations,
          evidence),
      kind::kTimestampOverlap);
}

}  // namespace gpuqual
