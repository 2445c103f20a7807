// Operations across the lanes of a wave.
#include "fixtures/workloads/words.hpp"

namespace gpuqual {

GPUQUAL_CHECK(Wave, ShufflesAndVotes,
              .purpose = "Shuffles, ballots, reductions and scans give each lane its due",
              .level = Level::kStandard, .finding = kind::kWrongResult) {
  check_wave_operations(check, kernels::shuffle_and_vote_probe());
}

}  // namespace gpuqual
