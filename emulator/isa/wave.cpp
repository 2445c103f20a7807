// The interpreter's inner loop, and the slower one that applies silicon faults and GPR indexing.
#include "emulator/isa/wave.hpp"

#include <algorithm>
#include <string_view>

#include "emulator/isa/opcodes.hpp"

namespace gpuqual::vnode::isa {
namespace {

constexpr int kBlocksPerSlice = 128;

// The bit that a fault flips in a result.
struct Damage {
  size_t lane = 0;
  uint32_t mask = 0;

  void apply(Row& row) const { row[lane] ^= mask; }
};

Damage next_damage(const Wave& wave, const BitFlip* flip, EventCounter& events) {
  if (flip == nullptr || wave.exec() == 0 || !events.hits(flip->one_in)) return {};
  if (flip->lane) {
    const bool is_active = (wave.exec() >> *flip->lane & 1) != 0;
    return {*flip->lane, is_active ? 1U << flip->bit % 32 : 0};
  }
  // The lane moves on, so that two flips do not undo each other.
  const int start = static_cast<int>(events.count / flip->one_in % kLanes);
  return {(start + first_lane(std::rotr(wave.exec(), start))) % kLanes, 1U << flip->bit % 32};
}

// A result is a lane's part of some vector registers, a lane's bit of a mask, or a scalar.
void spoil_any_result(Wave& wave, const Instruction& instruction, const BitFlip& flip) {
  const Operand& result = instruction.dst;
  if (result.kind == Operand::kConstant) return;  // an atomic that returns nothing
  const bool is_mask = instruction.opcode->mnemonic.starts_with("v_cmp");
  const unsigned width = instruction.opcode->short_result ? 16 : instruction.dst_field.bits;
  const unsigned bit = instruction.dst_field.shift + flip.bit % width;
  const size_t reg = result.reg + flip.bit / 32 % result.count;
  if (result.kind == Operand::kScalar && !is_mask) {
    if (wave.opcode_results.hits(flip.one_in)) wave.s[reg] ^= 1U << bit;
    return;
  }
  const Damage damage = next_damage(wave, &flip, wave.opcode_results);
  if (damage.mask == 0) return;
  if (is_mask) return wave.set_pair(result.reg, wave.pair(result.reg) ^ uint64_t{1} << damage.lane);
  wave.v[reg][damage.lane] ^= 1U << bit;
}

// The faults that act on a wave at present.
class ActiveFaults {
 public:
  explicit ActiveFaults(const Wave& wave) {
    const SiliconFaults& faults = wave.context->dispatch.faults;
    const auto here = [&](const std::optional<BitFlip>& flip) -> const BitFlip* {
      if (!flip || flip->cu.value_or(wave.cu->rank) != wave.cu->rank) return nullptr;
      any_ = true;
      return &*flip;
    };
    std::transform(faults.bad.begin(), faults.bad.end(), bad_.begin(), here);
    opcode_ = here(faults.bad_opcode);
    if (opcode_ != nullptr) mnemonic_ = without_encoding(faults.bad_mnemonic);
    if (faults.unstable != nullptr && *faults.unstable) unstable_ = here(faults.unstable_alu);
    if (faults.hot != nullptr && *faults.hot) hot_ = here(faults.when_hot);
  }

  bool any() const { return any_; }

  // The data is spoilt on its way out: the register keeps its value.
  void store(Wave& wave, const Instruction& instruction) const {
    const Damage damage = next_damage(wave, bad_[Circuit::kStore], wave.results[Circuit::kStore]);
    Row& data = wave.v[instruction.src[1].reg];
    damage.apply(data);
    instruction.run(wave, instruction);
    damage.apply(data);
  }

  void corrupt_result(Wave& wave, const Instruction& instruction) const {
    if (opcode_ != nullptr && instruction.opcode->mnemonic == mnemonic_) {
      spoil_any_result(wave, instruction, *opcode_);
    }
    if (instruction.dst.kind != Operand::kVector) return;
    const auto apply = [&](const BitFlip* flip, EventCounter& events) {
      next_damage(wave, flip, events).apply(wave.v[instruction.dst.reg]);
    };
    const Circuit circuit = instruction.opcode->circuit;
    apply(bad_[circuit], wave.results[circuit]);
    if (instruction.dpp) apply(bad_[Circuit::kCrossLane], wave.results[Circuit::kCrossLane]);
    if (circuit == Circuit::kProduct) apply(unstable_, wave.unstable_results);
    if (circuit == Circuit::kProduct || circuit == Circuit::kMatrix) apply(hot_, wave.hot_results);
  }

 private:
  ByCircuit<const BitFlip*> bad_{};
  const BitFlip* unstable_ = nullptr;
  const BitFlip* hot_ = nullptr;
  const BitFlip* opcode_ = nullptr;
  std::string_view mnemonic_;
  bool any_ = false;
};

void run_indexed(Wave& wave, Instruction instruction) {
  const std::array operands{&instruction.src[0], &instruction.src[1], &instruction.src[2],
                            &instruction.dst};
  for (size_t index = 0; index < operands.size(); ++index) {
    Operand& operand = *operands[index];
    if ((wave.indexed_operands >> index & 1) == 0 || operand.kind != Operand::kVector) continue;
    operand.reg = (operand.reg + (wave.s[kM0] & 0xff)) % kDppRow;
  }
  instruction.run(wave, instruction);
}

void run_block_carefully(Wave& wave, const CodeBlock& block, const ActiveFaults& faults) {
  for (const Instruction* instruction : block.instructions) {
    if (wave.indexed_operands != 0 && instruction->opcode->unit == Unit::kVector) {
      run_indexed(wave, *instruction);
    } else if (instruction->opcode->circuit == Circuit::kStore) {
      faults.store(wave, *instruction);
    } else {
      instruction->run(wave, *instruction);
    }
    faults.corrupt_result(wave, *instruction);
  }
}

}  // namespace

void run_time_slice(Wave& wave) {
  ThreadContext& context = *wave.context;
  const ActiveFaults faults(wave);
  wave.polls.polled = false;
  for (int count = 0; count < kBlocksPerSlice && wave.state == Wave::kRunning; ++count) {
    const CodeBlock& block = context.code.after(*wave.block, wave.pc, context.memory);
    wave.block = &block;
    wave.pc = block.end;
    wave.busy.vector += block.busy.vector;
    wave.busy.matrix += block.busy.matrix;
    wave.busy.lds += block.busy.lds;
    wave.clock.now += block.wave_cycles;
    ++context.blocks_run;
    if (faults.any() || wave.indexed_operands != 0) {
      run_block_carefully(wave, block, faults);
      continue;
    }
    for (const Instruction* instruction : block.instructions) instruction->run(wave, *instruction);
  }
}

}  // namespace gpuqual::vnode::isa
