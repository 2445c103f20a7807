// The table from mnemonics to what they do and cost.
#include "emulator/isa/opcodes.hpp"

namespace gpuqual::vnode::isa {

void OpcodeTable::add(std::initializer_list<std::string_view> name, const Opcode& opcode) {
  std::string joined;
  for (const std::string_view piece : name) joined += piece;
  auto& [listed_as, added] = *opcodes_.emplace(std::move(joined), opcode).first;
  added.mnemonic = std::string_view(listed_as).substr(0, listed_as.find(' '));
}

const Opcode* OpcodeTable::find(const std::string& name) const {
  const auto found = opcodes_.find(name);
  return found == opcodes_.end() ? nullptr : &found->second;
}

const OpcodeTable& opcode_table() {
  // Never destroyed, like all of the interpreter's state: queues still run while a process exits.
  static const OpcodeTable* const table = [] {
    auto* filled = new OpcodeTable;
    for (const auto add : {add_scalar_ops, add_control_ops, add_integer_ops, add_float_ops,
                           add_conversion_ops, add_compare_ops, add_packed_ops, add_cross_lane_ops,
                           add_matrix_ops, add_load_store_ops, add_atomic_ops}) {
      add(*filled);
    }
    return filled;
  }();
  return *table;
}

std::string_view without_encoding(std::string_view mnemonic) {
  for (const std::string_view encoding : {"_e32", "_e64", "_sdwa", "_dpp"}) {
    if (mnemonic.ends_with(encoding)) mnemonic.remove_suffix(encoding.size());
  }
  return mnemonic;
}

void select_halves(Instruction& instruction) {
  if (instruction.op_sel_hi || instruction.neg_lo != 0 || instruction.neg_hi != 0) {
    throw Unsupported(instruction);
  }
  for (size_t index = 0; index < instruction.sources; ++index) {
    if ((instruction.op_sel >> index & 1) != 0) instruction.src[index].field = Field::half(true);
  }
  if ((instruction.op_sel >> instruction.sources & 1) != 0) {
    instruction.dst_field = Field::half(true);
    instruction.dst_unused = Instruction::kPreserve;
  }
}

void keep_other_half(Instruction& instruction) {
  instruction.dst_field = Field::half(false);
  instruction.dst_unused = Instruction::kPreserve;
  select_halves(instruction);
}

void accumulate(Instruction& instruction) {
  select_halves(instruction);
  instruction.src[instruction.sources++] = instruction.dst;
}

}  // namespace gpuqual::vnode::isa
