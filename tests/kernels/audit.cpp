#include "tests/kernels/audit.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace gpuqual::test {
namespace {

bool starts_with_any(const std::string& mnemonic, std::initializer_list<const char*> starts) {
  return std::any_of(starts.begin(), starts.end(),
                     [&](const char* start) { return mnemonic.starts_with(start); });
}

bool is_planned(const std::string& mnemonic, const KernelPlan& plan) {
  return std::any_of(plan.instructions.begin(), plan.instructions.end(),
                     [&](const auto& planned) { return mnemonic.starts_with(planned.first); });
}

size_t count_of(const std::string& start, const Mnemonics& code) {
  return std::count_if(code.begin(), code.end(),
                       [&](const std::string& mnemonic) { return mnemonic.starts_with(start); });
}

// The shortest of the loops that come nearest to having the planned instructions.
Mnemonics hot_loop(const Listing& listing, const KernelPlan& plan) {
  const auto rank = [&](const Mnemonics& loop) {
    size_t missing = 0;
    for (const auto& [start, least] : plan.instructions) {
      missing += least - std::min<size_t>(least, count_of(start, loop));
    }
    return std::pair(missing, loop.size());
  };
  const auto best =
      std::min_element(listing.loops.begin(), listing.loops.end(),
                       [&](const auto& a, const auto& b) { return rank(a) < rank(b); });
  return best == listing.loops.end() ? Mnemonics() : *best;
}

// With blocks of four waves, one on each SIMD.
unsigned waves_per_simd(const CompiledKernel& kernel) {
  return std::min({8U, 512 / kernel.vector_registers, 800 / kernel.scalar_registers,
                   65536 / std::max(kernel.lds_bytes, 1U)});
}

}  // namespace

std::vector<std::string> audit(const CompiledKernel& kernel, const std::string& gfx,
                               const KernelPlan& plan) {
  const Listing listing = disassemble(kernel.code, gfx);
  const Mnemonics hot = plan.hot == Hot::kLoop ? hot_loop(listing, plan) : listing.whole;
  std::vector<std::string> faults;
  for (const auto& [start, least] : plan.instructions) {
    const size_t found = count_of(start, hot);
    if (found < least) faults.push_back(fmt::format("{} of {} {}", found, least, start));
  }

  unsigned other_cycles = 0;
  for (const std::string& mnemonic : hot) {
    if (is_planned(mnemonic, plan)) continue;
    if (starts_with_any(mnemonic, {"global_", "flat_", "buffer_", "scratch_"})) {
      faults.push_back("unplanned " + mnemonic);
    }
    if (!mnemonic.starts_with("v_")) continue;
    other_cycles +=
        starts_with_any(mnemonic, {"v_mul_lo_u32", "v_mul_hi_u32", "v_mad_u64"}) ? 4 : 1;
  }
  if (other_cycles > plan.most_other_cycles) {
    faults.push_back(fmt::format("{} cycles of other vector instructions, over {}", other_cycles,
                                 plan.most_other_cycles));
  }

  if (kernel.scratch_bytes > 0) {
    faults.push_back(fmt::format("{} bytes of scratch", kernel.scratch_bytes));
  }
  if (waves_per_simd(kernel) < plan.waves_per_simd) {
    faults.push_back(
        fmt::format("{} of {} waves on a SIMD", waves_per_simd(kernel), plan.waves_per_simd));
  }
  return faults;
}

}  // namespace gpuqual::test
