// Atomics on the GPU's own memory. The other kinds of memory are in amd/.
#include <map>

#include "core/base/text.hpp"
#include "suites/atomics/atomics.hpp"

namespace gpuqual {
namespace {

using kernels::AtomicRound;
using kernels::kContenders;

// Only with exchange does the order matter: there, any contender may have come last.
uint64_t expected_cell(const AtomicRound& round, size_t cell, uint64_t actual) {
  uint64_t value = round.initial(cell);
  for (unsigned contender = 0; contender < kContenders; ++contender) {
    value = round.apply(value, round.operand(cell, contender));
    if (round.atomic.op == kernels::AtomicOp::kExchange && value == actual) break;
  }
  return value;
}

// Each value that the cell has held was put there once and taken out once, so the two multisets
// are equal, and so are the sums of their hashes.
bool contenders_took_turns(const AtomicRound& round, size_t cell, uint64_t last,
                           std::span<const uint64_t> olds) {
  const auto hash = [](uint64_t value) { return kernels::random_bits(0, value); };
  uint64_t put = hash(round.initial(cell) & round.mask());
  uint64_t taken = hash(last & round.mask());
  for (unsigned contender = 0; contender < kContenders; ++contender) {
    put += hash(round.apply(olds[contender], round.operand(cell, contender)));
    taken += hash(olds[contender]);
  }
  return put == taken;
}

Comparison run_atomic_round(const AtomicRound& round, Buffer<uint64_t>& cells,
                            Buffer<uint64_t>& olds) {
  std::vector<uint64_t> initial(cells.size());
  for (size_t cell = 0; cell < initial.size(); ++cell) initial[cell] = round.initial(cell);
  cells.upload(initial);
  if (round.atomic.returns) olds.poison();
  HIP_CHECK(contend(round, cells.data(), cells.size(), olds.data()));
  return compare_atomic_round(round, cells.download(),
                              round.atomic.returns ? olds.download() : std::vector<uint64_t>());
}

}  // namespace

Comparison compare_atomic_round(const AtomicRound& round, std::span<const uint64_t> cells,
                                std::span<const uint64_t> olds) {
  Comparison comparison =
      compare_exact(cells, [&](size_t cell) { return expected_cell(round, cell, cells[cell]); });
  for (size_t cell = 0; round.atomic.returns && comparison.passed() && cell < cells.size();
       ++cell) {
    if (!contenders_took_turns(round, cell, cells[cell],
                               olds.subspan(cell * kContenders, kContenders))) {
      comparison.remark =
          fmt::format("no order of the operations on cell {} gives the values they returned", cell);
    }
  }
  return comparison;
}

void check_atomics(Check& check, Memory memory) {
  // An atomic on host memory can take microseconds.
  const size_t groups = check.by_budget(is_on_device(memory) ? 128 : 2, 1);
  Buffer<uint64_t> cells(groups * kernels::kCellsPerGroup, memory);
  Buffer<uint64_t> olds(cells.size() * kContenders);
  const AtomicHardware hardware = atomic_hardware(check.gpu());

  std::map<std::string, std::vector<std::string>> left_out;  // by reason
  bool judged = false;
  for (const kernels::Atomic& atomic : all_atomics()) {
    const std::string name = atomic_name(atomic);
    if (const auto reason = why_not_expected(hardware, memory, atomic)) {
      std::vector<std::string>& names = left_out[*reason];
      if (names.empty() || names.back() != name) names.push_back(name);
      continue;
    }
    judged = true;
    const AtomicRound round{atomic, check.next_seed()};
    check.verify(fmt::format("{} {} its result, on {} memory", name,
                             atomic.returns ? "using" : "ignoring", to_string(memory)),
                 [&] { return run_atomic_round(round, cells, olds); });
  }
  if (!judged) check.skip(*why_not_expected(hardware, memory, all_atomics().front()));
  for (const auto& [reason, names] : left_out) {
    check.not_judged(reason, fmt::format("{} ({})", reason, join(names)));
  }
}

GPUQUAL_CHECK(Atomics, Device, .purpose = "Each atomic operation, contended, on device memory",
              .level = Level::kStandard, .finding = kind::kBadAtomics) {
  check_atomics(check, Memory::kDevice);
}

}  // namespace gpuqual
