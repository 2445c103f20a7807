// The least that a working GPU does. After a hang, the supervisor asks it with this check.
#include "fixtures/check/check.hpp"
#include "fixtures/compare/large_buffer.hpp"

namespace gpuqual {

GPUQUAL_CHECK(Runtime, Answers, .purpose = "One small kernel runs, and its output comes back") {
  const kernels::Pattern pattern{check.next_seed()};
  Buffer<uint64_t> words(8192);
  check.verify("a small kernel", [&] {
    words.poison();
    HIP_CHECK(kernels::fill_pattern(words.data(), words.size(), pattern));
    return compare_exact(words.download(), pattern);
  });
}

}  // namespace gpuqual
