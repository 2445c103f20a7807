// The time of one dependent load, at each level from LDS to HBM.
#include <array>
#include <bit>

#include "fixtures/workloads/timed_kernel.hpp"
#include "gpuqual/buffer.hpp"
#include "kernels/chase.hpp"

namespace gpuqual {
namespace {

using kernels::ChaseIn;

// Each launch goes on where the last one ended, so in HBM it meets no line that is still cached.
Timing time_chase(Check& check, const Buffer<uint32_t>& memory, kernels::Chase chase) {
  Buffer<kernels::ChaseOutput> out(1);
  kernels::ChaseOutput expected{};
  const auto poison = [&] {
    expected = {.prepared = ~0U, .followed = ~0U};
    out.poison();
  };
  const auto enqueue = [&] {
    chase.start = expected.end;
    chase_reference(chase, expected);
    return follow_chain(memory.data(), chase, out.data());
  };
  const auto compare = [&] {
    using Fields = std::array<uint32_t, 3>;
    return compare_exact(std::bit_cast<Fields>(out.download().front()),
                         [&](size_t i) { return std::bit_cast<Fields>(expected)[i]; });
  };
  return time_verified(check, {poison, enqueue, compare});
}

// `level` is as for latency_limit().
void measure_latency(Check& check, const char* level, ChaseIn where, size_t bytes) {
  const kernels::LinkChain chain{bytes, check.next_seed()};
  const Buffer<uint32_t> memory(bytes / sizeof(uint32_t));
  HIP_CHECK(link_chain(memory.data(), chain));

  // A launch without steps shows what launching and filling the cache cost.
  const uint32_t steps = check.by_budget(4096, 512);
  const Timing overhead = time_chase(check, memory, {chain, where, 0, 0});
  const Timing whole = time_chase(check, memory, {chain, where, 0, steps});
  const double nanoseconds = 1e9 * (whole.seconds - overhead.seconds) / steps;
  if (nanoseconds <= 0) check.block("the chase took no time by the GPU's timestamps");
  // Latency depends on where the chasing CU lies on the die, so healthy siblings differ.
  const Ranking ranking =
      ranking_for(check.gpu(), {.better = Better::kLower, .steadiness = Steadiness::kByPlace});
  check.measure(timed_measurement("latency", nanoseconds, "ns", whole, ranking),
                latency_limit(check.gpu(), level));
  check.note("footprint", fmt::format("{} KiB", bytes / 1024));
}

}  // namespace

GPUQUAL_CHECK(Latency, Lds, .purpose = "Latency of LDS", .level = Level::kStandard,
              .finding = kind::kSlowMemory, .measures = {"latency"}, .units = {{"latency", "ns"}},
              .seconds = 0.3) {
  measure_latency(check, "lds", ChaseIn::kLds, 16 << 10);
}

// Each footprint fits the smallest such cache of any GPU, and is far larger than the one before.
GPUQUAL_CHECK(Latency, L1, .purpose = "Latency of the vector L1 cache", .level = Level::kStandard,
              .finding = kind::kSlowMemory, .alone_on_device = true, .measures = {"latency"},
              .units = {{"latency", "ns"}}, .seconds = 0.3) {
  measure_latency(check, "l1", ChaseIn::kCache, 8 << 10);
}

GPUQUAL_CHECK(Latency, L2, .purpose = "Latency of the L2 cache", .level = Level::kStandard,
              .finding = kind::kSlowMemory, .alone_on_device = true, .measures = {"latency"},
              .units = {{"latency", "ns"}}, .seconds = 0.3) {
  measure_latency(check, "l2", ChaseIn::kCache, kMiB);
}

GPUQUAL_CHECK(Latency, InfinityCache, .purpose = "Latency of the Infinity Cache",
              .level = Level::kStandard, .finding = kind::kSlowMemory, .alone_on_device = true,
              .measures = {"latency"}, .units = {{"latency", "ns"}}, .seconds = 0.3) {
  if (!check.architecture().has_infinity_cache)
    check.skip(check.gpu().gfx + " has no cache beyond L2");
  measure_latency(check, "infinity_cache", ChaseIn::kCache, check.by_budget(32 * kMiB, 8 * kMiB));
}

GPUQUAL_CHECK(Latency, Hbm, .purpose = "Latency of HBM, with address translation",
              .level = Level::kStandard, .finding = kind::kSlowMemory, .alone_on_device = true,
              .measures = {"latency"}, .units = {{"latency", "ns"}}, .seconds = 0.3) {
  const size_t fitting = std::bit_floor(check.gpu().memory_bytes / 3);
  measure_latency(check, "hbm", ChaseIn::kMemory,
                  std::min(fitting, check.by_budget(4 * kGiB, 8 * kMiB)));
}

}  // namespace gpuqual
