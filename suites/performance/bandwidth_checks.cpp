// The five STREAM kernels. At the full budget their arrays are those that AMD's floors are set for.
#include <algorithm>
#include <array>
#include <bit>
#include <limits>
#include <numeric>

#include "fixtures/check/check.hpp"
#include "fixtures/compare/large_buffer.hpp"
#include "fixtures/workloads/timed_kernel.hpp"
#include "gpuqual/hip.hpp"
#include "gpuqual/timing.hpp"
#include "kernels/stream.hpp"
#include "kernels/vram_patterns.hpp"

namespace gpuqual {
namespace {

// enqueue(shape) launches on the null stream. The small budget takes the first shape untried. The
// caller times the winner afresh, so luck in these few samples does not reach its figure.
template <class Shape, size_t kCount, class Enqueue>
Shape fastest_shape(Check& check, const Shape (&shapes)[kCount], const Enqueue& enqueue) {
  if (check.by_budget(false, true)) return shapes[0];
  check.step("try launch shapes");
  std::array<double, kCount> seconds{};
  for (size_t i = 0; i < kCount; ++i) {
    const TimingPlan plan{.warm_up = i == 0 ? 50ms : 0ms, .samples = 3, .launches_per_sample = 1};
    seconds[i] = time_launches(plan, [&] { HIP_CHECK(enqueue(shapes[i])); }).seconds;
  }
  return shapes[std::ranges::min_element(seconds) - seconds.begin()];
}

using kernels::StreamOp;

constexpr const char* kBestOnUniformData = "best on uniform data";

// What BabelStream's arrays start with.
constexpr double kUniformA = 0.1;
constexpr double kUniformB = 0.2;

kernels::RegularPattern everywhere(double value) { return {std::bit_cast<uint64_t>(value)}; }

uint64_t* stream_words(const Buffer<double>& values) {
  return reinterpret_cast<uint64_t*>(values.data());
}

struct StreamInputs {
  StreamInputs(Check& check, bool with_b)
      : count(elements(check)), seed_a(check.next_seed()), seed_b(check.next_seed()) {
    HIP_CHECK(kernels::fill_stream(a.data(), count, seed_a));
    if (with_b) HIP_CHECK(kernels::fill_stream(b.data(), count, seed_b));
  }

  static size_t elements(const Check& check) {
    // Even a small array must take far longer than its launch.
    const double bytes_in_15_us =
        15e3 * peak_bandwidth_gbs(check.gpu(), check.profile()).value_or(1000);
    const size_t bytes = check.by_budget(2 * kGiB, static_cast<size_t>(bytes_in_15_us));
    const size_t fitting = std::min<size_t>(bytes, check.gpu().memory_bytes / 3.5) / sizeof(double);
    return fitting - fitting % kernels::kStreamGranule;
  }

  void make_uniform() const {
    HIP_CHECK(fill_pattern(stream_words(a), count, everywhere(kUniformA)));
    HIP_CHECK(fill_pattern(stream_words(b), count, everywhere(kUniformB)));
  }

  size_t count;
  uint64_t seed_a;
  uint64_t seed_b;
  Buffer<double> a{count};
  Buffer<double> b{count};
};

// AMD's floors are for the best of 49 single launches on uniform data, which draws less power. A
// median on random data that reaches one has done more; one that does not is measured that way too.
void measure_bandwidth(Check& check, const char* name, const StreamInputs& in, int arrays,
                       const TimedKernel& kernel,
                       const std::function<Comparison()>& compare_uniform) {
  const double gigabytes = 1e-9 * arrays * in.a.bytes();
  const Timing timing = time_verified(check, kernel);
  const std::optional<Limit> limit = stream_limit(check.gpu(), check.profile(), name);
  if (!limit || !limit->is_for_babelstream || check.has_site_floor("bandwidth") ||
      gigabytes / timing.seconds >= limit->warn_below) {
    return measure_rate(check, "bandwidth", gigabytes, "GB/s", timing, limit);
  }
  in.make_uniform();
  const Timing uniform =
      time_verified(check, {kernel.poison, kernel.enqueue, compare_uniform}, {100ms, 49, 1});
  const double best = gigabytes / uniform.least_seconds;
  measure_rate(check, "bandwidth", gigabytes, "GB/s", timing, limit_of_median(*limit, best));
  check.measure(kBestOnUniformData, best, "GB/s");
}

void check_stream_kernel(Check& check, const char* name, StreamOp op) {
  const StreamInputs in(check, arrays_touched(op) == 3);
  Buffer<double> out(in.count);
  const auto enqueue = [&](kernels::StreamShape shape) {
    return stream(op, shape, in.a.data(), in.b.data(), out.data(), in.count);
  };
  const kernels::StreamShape shape = fastest_shape(check, kernels::kStreamShapes, enqueue);
  check.note("launch shape", fmt::format("{} threads a block, {} elements a thread", shape.threads,
                                         2 * shape.pairs_per_thread));

  const kernels::StreamReference reference{op, in.seed_a, in.seed_b};
  const TimedKernel kernel{
      .poison = [&] { out.poison(); },
      .enqueue = [&] { return enqueue(shape); },
      .compare =
          [&] {
            const Comparison all = compare_on_gpu(in.count, [&](kernels::WordCheck* counts) {
              return check_stream(out.data(), in.count, reference, counts);
            });
            return all.passed() ? compare_sample(out, reference, in.seed_a) : all;
          }};
  measure_bandwidth(check, name, in, arrays_touched(op), kernel, [&] {
    const auto expected = everywhere(apply(op, kUniformA, kUniformB));
    return compare_on_gpu(in.count, [&](kernels::WordCheck* counts) {
      return check_pattern(stream_words(out), in.count, expected, counts);
    });
  });
}

}  // namespace

GPUQUAL_CHECK(Bandwidth, Copy, .purpose = "HBM bandwidth of c = a", .finding = kind::kSlowMemory,
              .alone_on_device = true, .measures = {"bandwidth", kBestOnUniformData},
              .units = {{"*", "GB/s"}}, .seconds = 0.4) {
  check_stream_kernel(check, "copy", StreamOp::kCopy);
}

GPUQUAL_CHECK(Bandwidth, Mul, .purpose = "HBM bandwidth of c = s a", .finding = kind::kSlowMemory,
              .alone_on_device = true, .measures = {"bandwidth", kBestOnUniformData},
              .units = {{"*", "GB/s"}}, .seconds = 0.4) {
  check_stream_kernel(check, "mul", StreamOp::kMul);
}

GPUQUAL_CHECK(Bandwidth, Add, .purpose = "HBM bandwidth of c = a + b", .finding = kind::kSlowMemory,
              .alone_on_device = true, .measures = {"bandwidth", kBestOnUniformData},
              .units = {{"*", "GB/s"}}, .seconds = 0.4) {
  check_stream_kernel(check, "add", StreamOp::kAdd);
}

GPUQUAL_CHECK(Bandwidth, Triad, .purpose = "HBM bandwidth of c = a + s b",
              .finding = kind::kSlowMemory, .alone_on_device = true,
              .measures = {"bandwidth", kBestOnUniformData}, .units = {{"*", "GB/s"}},
              .seconds = 0.4) {
  check_stream_kernel(check, "triad", StreamOp::kTriad);
}

GPUQUAL_CHECK(Bandwidth, Dot, .purpose = "HBM bandwidth of a dot product",
              .finding = kind::kSlowMemory, .alone_on_device = true,
              .measures = {"bandwidth", kBestOnUniformData}, .units = {{"*", "GB/s"}},
              .seconds = 0.4) {
  const StreamInputs in(check, true);
  const int cus = check.gpu().compute_units;
  Buffer<double> sums(size_t{kernels::kMostDotBlocksPerCu} * cus);
  const auto enqueue = [&](kernels::DotShape shape) {
    return kernels::stream_dot(dot_blocks(shape, cus, in.count), shape.threads, in.a.data(),
                               in.b.data(), in.count, sums.data());
  };
  const kernels::DotShape shape = fastest_shape(check, kernels::kDotShapes, enqueue);
  const unsigned blocks = dot_blocks(shape, cus, in.count);
  check.note("launch shape", fmt::format("{} threads a block, {} blocks", shape.threads, blocks));

  const double dot = kernels::dot_reference(in.seed_a, in.seed_b, in.count);
  const auto compare_with = [&](double sum) {
    // All terms are positive, and neither side adds more than 4096 of them in a row.
    const Approximately expected{sum, 4096 * std::numeric_limits<double>::epsilon() * sum};
    const std::vector<double> parts = sums.download(0, blocks);
    const std::vector<double> total(1, std::accumulate(parts.begin(), parts.end(), 0.0L));
    return compare_near(total, [&](size_t) { return expected; });
  };
  measure_bandwidth(check, "dot", in, 2,
                    {.poison = [&] { sums.poison(); },
                     .enqueue = [&] { return enqueue(shape); },
                     .compare = [&] { return compare_with(dot); }},
                    [&] { return compare_with(kUniformA * kUniformB * in.count); });
}

}  // namespace gpuqual
