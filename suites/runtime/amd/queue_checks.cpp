// What goes wrong only with more queues than the hardware has slots.
#include <array>

#include "core/node/gpu_users.hpp"
#include "fixtures/check/check.hpp"
#include "fixtures/hip/stream.hpp"
#include "gpuqual/buffer.hpp"
#include "kernels/stir.hpp"

namespace gpuqual {

GPUQUAL_CHECK(Streams, MoreThanSlots,
              .purpose = "Work is right and ends with more queues than the hardware has slots",
              .level = Level::kStandard, .scope = Scope::kTogether,
              .environment = {{"GPU_MAX_HW_QUEUES", "32"}}, .provokes = {kind::kOversubscribed},
              .seconds = 1) {
  std::array<HipStream, 32> streams;
  for (HipStream& stream : streams) stream = make_stream();
  const size_t count = check.by_budget(65'536, 256);
  const uint32_t steps = check.by_budget(64, 2);
  const auto key = static_cast<uint32_t>(check.next_seed());
  Buffer<uint32_t> words(streams.size() * count);
  check.verify("a chain of kernels on each of 32 queues", [&] {
    words.poison();
    HIP_CHECK(hipDeviceSynchronize());
    std::vector<uint32_t> expected(streams.size(), ~0U);
    for (uint32_t launch = 0; launch < steps * streams.size(); ++launch) {
      const size_t turn = launch % streams.size();
      uint32_t* part = words.data() + turn * count;
      HIP_CHECK(kernels::stir({part, part, part, count, key + launch}, streams[turn].get()));
      expected[turn] = kernels::stirred(expected[turn], expected[turn], key + launch);
    }
    return compare_exact(words.download(), [&](size_t i) { return expected[i / count]; });
  });
  check.note("on the GPU", describe(read_gpu_users(check.gpu())));
}

}  // namespace gpuqual
