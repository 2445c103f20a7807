// AMD's own operations across the lanes of a wave.
#include "fixtures/workloads/words.hpp"
#include "kernels/amd/cross_lane.hpp"

namespace gpuqual {

GPUQUAL_CHECK(Wave, CrossLane,
              .purpose = "DPP, swizzles, permutes and lane reads move the right lanes",
              .level = Level::kStandard) {
  check_wave_operations(check, kernels::cross_lane_probe());
}

}  // namespace gpuqual
