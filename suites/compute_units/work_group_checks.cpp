// What the threads of a work-group have of their own and together: scratch, LDS, and the lanes of a
// wave.
#include "fixtures/hip/device.hpp"
#include "fixtures/workloads/words.hpp"
#include "kernels/local_memory.hpp"

namespace gpuqual {
namespace {

// Enough for groups to share a CU, where they fit.
unsigned groups_for_every_cu(const Check& check) {
  return check.by_budget(2, 1) * check.gpu().compute_units;
}

void check_lds_gather(Check& check, unsigned bytes, unsigned width, unsigned stride) {
  const kernels::LdsGather gather{groups_for_every_cu(check), bytes, width, stride};
  const WordList values = random_words(gather.words(), check.next_seed());
  const Buffer<uint32_t> in(values);
  verify_words(check, fmt::format("{} bytes of LDS, {} at a time, stride {}", bytes, width, stride),
               gathered(values, gather),
               [&](uint32_t* out) { return gather_through_lds(in.data(), out, gather); });
}

template <unsigned kWords>
void check_scratch(Check& check) {
  const auto seed = static_cast<uint32_t>(check.next_seed());
  WordList walks(kernels::kScratchWalks);
  for (size_t i = 0; i < walks.size(); ++i) walks[i] = kernels::scratch_walk<kWords>(seed, i);
  // More waves than the GPU holds, so that every slot of scratch memory is used and used again.
  // A repeat is about four work-groups, so a rehearsal still has one for each CU.
  const int cus = check.gpu().compute_units;
  const size_t repeats = check.by_budget(4 * cus, cus / 4 + 1);
  verify_words(
      check, fmt::format("{} bytes of scratch for each thread", kWords * sizeof(uint32_t)), walks,
      [&](uint32_t* out) {
        return kernels::walk_scratch<kWords>(out, walks.size() * repeats, seed);
      },
      repeats);
}

}  // namespace

GPUQUAL_CHECK(Lds, Sizes, .purpose = "Work-groups keep their own data in LDS of any size",
              .level = Level::kStandard) {
  const unsigned most = most_lds_bytes(hip_properties(check.gpu()));
  for (const unsigned bytes : {16U, 528U, 4112U, 20'496U, most})
    check_lds_gather(check, bytes, 4, 11);
}

GPUQUAL_CHECK(Lds, Banks, .purpose = "LDS accesses of each width survive bank conflicts",
              .level = Level::kStandard) {
  for (const unsigned width : {1, 2, 4, 8, 16}) {
    // A broadcast, no conflict, two lanes to a bank, all in one bank, and a diagonal.
    for (const unsigned stride : {0, 1, 2, 128 / static_cast<int>(width), 33}) {
      check_lds_gather(check, 4096, width, stride);
    }
  }
}

GPUQUAL_CHECK(Lds, Atomics, .purpose = "Contended atomics in LDS lose nothing",
              .level = Level::kStandard) {
  const unsigned groups = groups_for_every_cu(check);
  const WordList values = random_words(groups * kernels::kLdsAtomicThreads, check.next_seed());
  const Buffer<uint32_t> in(values);
  const std::vector<kernels::LdsTotals> totals = kernels::lds_totals(values);
  WordList expected(totals.size() * sizeof(kernels::LdsTotals) / sizeof(uint32_t));
  std::memcpy(expected.data(), totals.data(), expected.size() * sizeof(uint32_t));
  verify_words(check, "totals by atomics", expected, [&](uint32_t* out) {
    return total_in_lds(in.data(), reinterpret_cast<kernels::LdsTotals*>(out), groups);
  });
}

GPUQUAL_CHECK(Lds, Barriers, .purpose = "A barrier waits for a late wave, in groups of any size",
              .level = Level::kStandard) {
  for (const unsigned threads : {65, 256, 1000, 1024}) {
    const kernels::BarrierRelay relay{groups_for_every_cu(check), threads,
                                      check.by_budget(256U, 16U),
                                      static_cast<uint32_t>(check.next_seed())};
    verify_words(
        check, fmt::format("barriers among {} threads", threads), relayed(relay),
        [&](uint32_t* out) { return relay_across_barriers(out, relay); }, relay.groups);
  }
}

GPUQUAL_CHECK(Scratch, PrivateArrays,
              .purpose = "Threads keep their own data in scratch memory, also after it has grown",
              .level = Level::kStandard) {
  check_scratch<kernels::kSmallScratchWords>(check);
  check_scratch<kernels::kLargeScratchWords>(check);
  check_scratch<kernels::kSmallScratchWords>(check);
}

GPUQUAL_CHECK(Wave, ShufflesAndVotes,
              .purpose = "Shuffles, ballots, reductions and scans give each lane its due",
              .level = Level::kStandard) {
  check_wave_operations(check, kernels::shuffle_and_vote_probe());
}

}  // namespace gpuqual
