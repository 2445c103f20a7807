// VRAM pattern tests. Memory is the same in both XNACK modes, so the long ones run once.
#include <thread>

#include "fixtures/workloads/timed_kernel.hpp"
#include "fixtures/workloads/vram.hpp"

namespace gpuqual {
namespace {

using kernels::Direction;
using kernels::RegularPattern;

// Writes the pattern, inverts it going up and again going down, and compares at every step.
template <class AnyPattern>
Comparison invert_up_and_down(Vram& vram, AnyPattern pattern) {
  vram.fill(pattern);
  Comparison found = vram.compare_and_invert(pattern, Direction::kUp);
  if (found.passed()) found = vram.compare_and_invert(pattern.inverse(), Direction::kDown);
  return found.passed() ? vram.compare(pattern) : found;
}

// Writes the pattern, and reads both it and its inverse.
Comparison invert_once(Vram& vram, RegularPattern pattern) {
  vram.fill(pattern);
  const Comparison found = vram.compare_and_invert(pattern, Direction::kUp);
  return found.passed() ? vram.compare(pattern.inverse()) : found;
}

// The first sweep loads the kernel and raises the clocks, and is left out.
void record_sweeps(Check& check, const char* name, size_t bytes,
                   const std::vector<std::optional<double>>& sweeps) {
  std::vector<double> seconds;
  for (const auto& sweep : std::span(sweeps).subspan(1)) {
    if (sweep) seconds.push_back(*sweep);
  }
  if (seconds.empty()) return check.not_measured(name, "its timestamps were impossible");
  Timing timing = median_and_spread(seconds);
  timing.clock_mhz = check.engine_clock_mhz();
  // Bandwidth.* judges the memory's speed, with more samples.
  measure_rate(check, name, 1e-9 * bytes, "GB/s", timing, std::nullopt,
               {.steadiness = Steadiness::kByPlace});
}

}  // namespace

GPUQUAL_CHECK(Memory, RandomPattern, .purpose = "Each bit of VRAM holds both 0 and 1",
              .finding = kind::kBadMemory, .measures = {"covered*", "* sweep"},
              .units = {{"covered*", "%"}, {"* sweep", "GB/s"}}, .seconds = 1) {
  Vram vram(check);
  std::vector<std::optional<double>> writes;
  std::vector<std::optional<double>> reads;
  const auto write_and_read = [&](kernels::Pattern pattern) {
    vram.fill(pattern);
    writes.push_back(vram.seconds_of_last_sweep());
    Comparison found = vram.compare(pattern);
    reads.push_back(vram.seconds_of_last_sweep());
    return found;
  };
  for (int pass = 0; pass < check.by_budget(3, 1); ++pass) {
    const kernels::Pattern random{check.next_seed()};
    const bool plain =
        check.verify("random pattern in 8-byte words", [&] { return write_and_read(random); });
    const bool inverted = check.verify("inverted pattern in 8-byte words",
                                       [&] { return write_and_read(random.inverse()); });
    if (!plain || !inverted) return;
  }
  record_sweeps(check, "write sweep", vram.bytes(), writes);
  record_sweeps(check, "check sweep", vram.bytes(), reads);
}

GPUQUAL_CHECK(Memory, OwnAddress, .purpose = "No two addresses of VRAM reach the same cells",
              .level = Level::kStandard, .finding = kind::kBadMemory, .once = true,
              .measures = {"covered*"}, .units = {{"*", "%"}}, .seconds = 0.5) {
  Vram vram(check);
  check.verify("each word holds its own byte offset",
               [&] { return invert_once(vram, RegularPattern::own_address()); });
}

GPUQUAL_CHECK(Memory, WalkingBits, .purpose = "Each bit of VRAM can differ from all its neighbours",
              .level = Level::kStandard, .finding = kind::kBadMemory, .once = true,
              .measures = {"covered*"}, .units = {{"*", "%"}}, .seconds = 6) {
  Vram vram(check);
  for (int step = 0; step < check.by_budget(32, 1); ++step) {
    if (!check.verify(fmt::format("a lone one, then a lone zero, from bit {}", step),
                      [&] { return invert_once(vram, RegularPattern::walking_bit(step)); }))
      return;
  }
}

GPUQUAL_CHECK(Memory, MovingInversions, .purpose = "Inverting a word of VRAM changes no other word",
              .level = Level::kStandard, .finding = kind::kBadMemory, .once = true,
              .measures = {"covered*"}, .units = {{"*", "%"}}, .seconds = 2) {
  Vram vram(check);
  bool good =
      check.verify("zeros and ones", [&] { return invert_up_and_down(vram, RegularPattern()); });
  for (int pass = 0; good && pass < check.by_budget(4, 1); ++pass) {
    const kernels::Pattern random{check.next_seed()};
    good = check.verify("random words", [&] { return invert_up_and_down(vram, random); });
  }
}

GPUQUAL_CHECK(Memory, BlockMove, .purpose = "Data survives being moved about VRAM at full speed",
              .level = Level::kStandard, .finding = kind::kBadMemory, .once = true,
              .measures = {"covered*"}, .units = {{"*", "%"}}, .seconds = 2) {
  Vram vram(check);
  const kernels::Pattern random{check.next_seed()};
  for (int pass = 0; pass < 4; ++pass) {
    const kernels::Pattern pattern = pass % 2 == 0 ? random : random.inverse();
    const auto way = [&](int move) {
      return (pass / 2 + move) % 2 == 0 ? Direction::kUp : Direction::kDown;
    };
    const bool good = check.verify("one half copied over the other, to and fro", [&] {
      vram.fill(pattern);
      for (int move = 0; move < check.by_budget(8, 1); ++move) vram.copy_halves(way(move));
      return vram.compare_halves(pattern, way(0));
    });
    if (!good) return;
  }
}

GPUQUAL_CHECK(Memory, Modulo20, .purpose = "Each word of VRAM survives writes to those around it",
              .level = Level::kStandard, .finding = kind::kBadMemory, .once = true,
              .measures = {"covered*"}, .units = {{"*", "%"}}, .seconds = 6) {
  Vram vram(check);
  const uint64_t word = check.next_seed();
  for (unsigned phase = 0; phase < check.by_budget(kernels::ModuloPattern::kPeriod, 2); ++phase) {
    const kernels::ModuloPattern pattern{phase % 2 == 0 ? word : ~word, phase};
    const bool good = check.verify(fmt::format("each twentieth word, phase {}", phase), [&] {
      vram.fill_some(pattern, true);
      for (int i = 0; i < check.by_budget(2, 1); ++i) vram.fill_some(pattern, false);
      return vram.compare(pattern);
    });
    if (!good) return;
  }
}

GPUQUAL_CHECK(Memory, Retention, .purpose = "VRAM that is left alone keeps its ones and zeros",
              .level = Level::kStandard, .finding = kind::kBadMemory, .once = true,
              .measures = {"covered*"}, .units = {{"*", "%"}}, .seconds = 11) {
  Vram vram(check);
  const Seconds rest = check.by_budget<Seconds>(5s, 500ms);
  const kernels::Pattern random{check.next_seed()};
  for (const kernels::Pattern pattern : {random, random.inverse()}) {
    const std::string what = fmt::format("random words after {:g} s at rest", rest.count());
    const bool good = check.verify(what, [&] {
      vram.fill(pattern);
      check.step(what, rest);
      std::this_thread::sleep_for(rest);
      return vram.compare(pattern);
    });
    if (!good) return;
  }
}

}  // namespace gpuqual
