// The screen for silent corruption, a check for each kind of unit. See docs/silent-corruption.md.
#include "fixtures/hip/device.hpp"
#include "suites/compute_units/screen.hpp"

namespace gpuqual {

GPUQUAL_CHECK(Screen, Integer, .purpose = "Every CU's integer arithmetic agrees with the CPU",
              .finding = kind::kSilentCorruption,
              .measures = {"*: CUs reached", "*: SIMDs reached"}) {
  run_screen(check, {"integer units", kernels::screen_integer, kernels::integer_signatures,
                     check.by_budget(1024U, 4U)});
}

GPUQUAL_CHECK(Screen, FloatingPoint,
              .purpose = "Every CU's FP16, FP32 and FP64 arithmetic agrees with the CPU",
              .finding = kind::kSilentCorruption,
              .measures = {"*: CUs reached", "*: SIMDs reached"}) {
  run_screen(check, {"floating-point units", kernels::screen_floating_point,
                     kernels::floating_point_signatures, check.by_budget(1024U, 4U)});
}

GPUQUAL_CHECK(Screen, Transcendental,
              .purpose = "All CUs agree on exponentials, logarithms, sines, roots and reciprocals",
              .finding = kind::kSilentCorruption,
              .measures = {"*: CUs reached", "*: SIMDs reached"}) {
  run_screen(check, {"transcendental units", kernels::screen_transcendental, nullptr,
                     check.by_budget(1024U, 4U)});
}

GPUQUAL_CHECK(Screen, Lds, .purpose = "Every bit of every CU's LDS holds both values",
              .finding = kind::kSilentCorruption,
              .measures = {"*: CUs reached", "*: SIMDs reached"}) {
  run_screen(check, {"LDS", kernels::screen_lds, kernels::lds_signatures, check.by_budget(64U, 2U),
                     most_lds_bytes(hip_properties(check.gpu()))});
}

}  // namespace gpuqual
