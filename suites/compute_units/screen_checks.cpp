// The screen for silent corruption, a check for each kind of unit. See docs/silent-corruption.md.
#include "fixtures/hip/device.hpp"
#include "fixtures/workloads/screen_tally.hpp"
#include "gpuqual/buffer.hpp"
#include "suites/compute_units/screen.hpp"

namespace gpuqual {

void run_screen(Check& check, const Screen& screen) {
  constexpr int kMostLaunches = 32;
  const int fewest_launches = check.by_budget(4, 2);
  const int cus = check.gpu().compute_units;
  const int simds = cus * ScreenTally::kSimdsPerCu;
  const unsigned groups = cus * check.by_budget(8, 2);
  const kernels::ScreenWork work{static_cast<uint32_t>(check.next_seed()), screen.rounds,
                                 static_cast<unsigned>(screen.lds_bytes / sizeof(uint32_t))};

  ScreenTally tally(check.gpu(),
                    screen.reference ? std::optional(screen.reference(work)) : std::nullopt);
  // In host memory, so that a fault of VRAM or of a copy engine is not laid to a CU.
  Buffer<kernels::ScreenRecord> records(size_t{groups} * kernels::kScreenThreads, Memory::kPinned);
  while (tally.launches() < fewest_launches ||
         (tally.simds_reached() < simds && tally.launches() < kMostLaunches)) {
    check.step("screen the " + screen.unit);
    records.poison();
    HIP_CHECK(screen.launch({work, groups, records.data()}));
    HIP_CHECK(hipDeviceSynchronize());
    tally.add_launch({records.data(), records.size()});
  }

  check.measure(screen.unit + ": CUs reached", tally.cus_reached(), "CUs");
  check.measure(screen.unit + ": SIMDs reached", tally.simds_reached(), "SIMDs");
  const std::optional<std::string> failure = tally.failure();
  if (!check.expect(!failure, screen.unit + ": " + failure.value_or(""))) throw Check::Stop();
  if (tally.cus_reached() < cus) {
    check.block(
        fmt::format("{} launches reached only {} of {} CUs; is a CU mask "
                    "set, such as HSA_CU_MASK?",
                    tally.launches(), tally.cus_reached(), cus));
  }
}

GPUQUAL_CHECK(Screen, Integer, .purpose = "Every CU's integer arithmetic agrees with the CPU",
              .finding = kind::kSilentCorruption,
              .measures = {"*: CUs reached", "*: SIMDs reached"},
              .units = {{"*: CUs reached", "CUs"}, {"*: SIMDs reached", "SIMDs"}}) {
  run_screen(check, {"integer units", kernels::screen_integer, kernels::integer_signatures,
                     check.by_budget(1024U, 4U)});
}

GPUQUAL_CHECK(Screen, FloatingPoint,
              .purpose = "Every CU's FP16, FP32 and FP64 arithmetic agrees with the CPU",
              .finding = kind::kSilentCorruption,
              .measures = {"*: CUs reached", "*: SIMDs reached"},
              .units = {{"*: CUs reached", "CUs"}, {"*: SIMDs reached", "SIMDs"}}) {
  run_screen(check, {"floating-point units", kernels::screen_floating_point,
                     kernels::floating_point_signatures, check.by_budget(1024U, 4U)});
}

GPUQUAL_CHECK(Screen, Transcendental,
              .purpose = "All CUs agree on exponentials, logarithms, sines, roots and reciprocals",
              .finding = kind::kSilentCorruption,
              .measures = {"*: CUs reached", "*: SIMDs reached"},
              .units = {{"*: CUs reached", "CUs"}, {"*: SIMDs reached", "SIMDs"}}) {
  run_screen(check, {"transcendental units", kernels::screen_transcendental, nullptr,
                     check.by_budget(1024U, 4U)});
}

GPUQUAL_CHECK(Screen, Lds, .purpose = "Every bit of every CU's LDS holds both values",
              .finding = kind::kSilentCorruption,
              .measures = {"*: CUs reached", "*: SIMDs reached"},
              .units = {{"*: CUs reached", "CUs"}, {"*: SIMDs reached", "SIMDs"}}) {
  run_screen(check, {"LDS", kernels::screen_lds, kernels::lds_signatures, check.by_budget(64U, 2U),
                     most_lds_bytes(hip_properties(check.gpu()))});
}

}  // namespace gpuqual
