// The table from mnemonics to what they do and cost. The files in ops/ fill it.
#pragma once

#include <initializer_list>
#include <string>
#include <string_view>
#include <unordered_map>

#include "emulator/isa/dispatch.hpp"
#include "emulator/isa/instruction.hpp"

namespace gpuqual::vnode::isa {

enum class Unit : uint8_t { kOther, kVector, kDouble, kMatrix, kLds };

// CU cycles of transcendentals and of 32-bit integer multiplies.
inline constexpr float kQuarterRate = 4;

struct Opcode {
  // An atomic has a destination only if it is marked to return the old value.
  static constexpr uint8_t kIfReturning = 0xff;

  Handler run = nullptr;
  Unit unit = Unit::kOther;
  float cycles = 1;  // for which it keeps that unit of its CU busy; kDouble: in FP64 instructions
  uint8_t destinations = 1;
  bool ends_block = false;           // it uses the PC or the clock, or may stop the wave
  bool float_result = false;         // clamp and output scaling apply
  Circuit circuit = Circuit::kNone;  // whose fault shows in its result
  bool double_matrix = false;
  uint32_t variant = 0;  // tells opcodes that share a handler apart
  // Arranges the operands after parsing. It sees to op_sel, op_sel_hi, neg_lo and neg_hi.
  void (*prepare)(Instruction&) = nullptr;
  bool short_result = false;       // of 16 bits
  std::string_view mnemonic = {};  // the table sets it
};

class OpcodeTable {
 public:
  // The name's pieces are joined.
  void add(std::initializer_list<std::string_view> name, const Opcode& opcode);
  const Opcode* find(const std::string& name) const;

 private:
  std::unordered_map<std::string, Opcode> opcodes_;
};

// Integer instructions that saturate are listed under their name and this suffix.
inline constexpr std::string_view kSaturating = " clamp";

// And those that differ on a GPU with the OCP's 8-bit floats, under this one.
inline constexpr std::string_view kOcpFormat = " ocp";

const OpcodeTable& opcode_table();

// Without a suffix such as _e64 or _dpp.
std::string_view without_encoding(std::string_view mnemonic);

void add_scalar_ops(OpcodeTable& table);
void add_control_ops(OpcodeTable& table);
void add_integer_ops(OpcodeTable& table);
void add_float_ops(OpcodeTable& table);
void add_conversion_ops(OpcodeTable& table);
void add_compare_ops(OpcodeTable& table);
void add_packed_ops(OpcodeTable& table);
void add_cross_lane_ops(OpcodeTable& table);
void add_matrix_ops(OpcodeTable& table);
void add_load_store_ops(OpcodeTable& table);
void add_atomic_ops(OpcodeTable& table);

// Ways to prepare an instruction.
// op_sel picks the high half of 16-bit sources and of the destination.
void select_halves(Instruction& instruction);
// The same, and the other half of the destination stays.
void keep_other_half(Instruction& instruction);
// The destination is also the last source.
void accumulate(Instruction& instruction);

// Shuffles the first source, then runs the instruction's own handler.
void run_with_dpp(Wave& wave, const Instruction& instruction);

}  // namespace gpuqual::vnode::isa
