// A decoded instruction. It does not depend on its address, so equal encodings share one.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <stdexcept>
#include <string>

#include "emulator/isa/row.hpp"

namespace gpuqual::vnode::isa {

// Scalar registers, by the hardware's numbers.
inline constexpr uint16_t kFlatScratch = 102;
inline constexpr uint16_t kXnackMask = 104;
inline constexpr uint16_t kVcc = 106;
inline constexpr uint16_t kM0 = 124;
inline constexpr uint16_t kExec = 126;
// Values that instructions read like registers.
inline constexpr uint16_t kSharedBase = 128;
inline constexpr uint16_t kPrivateBase = 130;
inline constexpr uint16_t kScc = 132;
inline constexpr uint16_t kScalarRegisters = 134;

// Rows: the VGPRs, then the AGPRs, then two that receive a DPP instruction's shuffled source.
inline constexpr uint16_t kFirstAgpr = 256;
inline constexpr uint16_t kDppRow = 512;
inline constexpr uint16_t kVectorRows = 514;

// The part of a register that SDWA or op_sel picks.
struct Field {
  uint8_t shift = 0;
  uint8_t bits = 32;

  static constexpr Field half(bool high) { return {static_cast<uint8_t>(high ? 16 : 0), 16}; }
  bool whole() const { return bits == 32; }
};

// A constant means different bits to operands of different types.
struct Constant {
  uint32_t word = 0;
  uint32_t half = 0;
  uint64_t integer64 = 0;
  uint64_t float64 = 0;
};

struct Operand {
  enum Kind : uint8_t { kConstant, kScalar, kVector };

  Kind kind = kConstant;  // "off" is the constant 0
  bool plain = false;     // a vector register with no modifier: it is read in place
  bool uniform = false;   // a scalar register or a constant with no modifier
  bool negate = false;
  bool absolute = false;
  bool sign_extend = false;
  bool holds_half = false;  // an FP16 source of an FP32 instruction
  Field field;
  uint16_t reg = 0;
  uint16_t count = 1;
  Constant constant;
};

struct Wave;
struct Instruction;
struct Opcode;
using Handler = void (*)(Wave&, const Instruction&);

// Data-parallel primitives: the first source comes from another lane.
struct Dpp {
  static constexpr int8_t kNoLane = -1;

  std::array<int8_t, kLanes> from{};
  uint64_t written = kAllLanes;  // by row_mask and bank_mask
  bool zero_fill = false;        // a lane with no source reads 0, instead of being left alone
  uint16_t reg = 0;
};

struct Instruction {
  Handler run = nullptr;  // null: it has no effect here
  Operand dst;
  std::array<Operand, 6> src;
  Operand carry;  // the second, scalar destination
  uint8_t sources = 0;

  bool plain_result = true;  // none of the next four applies
  bool clamp = false;
  float output_scale = 1;
  Field dst_field;
  enum Unused : uint8_t { kPad, kSignExtend, kPreserve } dst_unused = kPad;

  uint32_t variant = 0;    // the opcode's
  uint16_t immediate = 0;  // the low half of the first word
  int32_t offset = 0;
  int32_t offset1 = 0;
  bool coherent = false;  // glc, sc0 or sc1
  bool returns = false;   // glc or sc0

  // A bit for each source, as written. Decoding moves them into the operands.
  uint8_t op_sel = 0;
  std::optional<uint8_t> op_sel_hi;
  uint8_t neg_lo = 0;
  uint8_t neg_hi = 0;
  uint8_t truth_table = 0;  // of v_bitop3

  std::optional<Dpp> dpp;
  const Opcode* opcode = nullptr;
  uint8_t size = 4;
  std::string text;

  const Operand& last_source() const { return src[sources - 1]; }
};

// The interpreter cannot go on, and says why.
class Unsupported : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
  explicit Unsupported(const Instruction& instruction)
      : std::runtime_error("unsupported instruction: " + instruction.text) {}
};

struct Trap {};

}  // namespace gpuqual::vnode::isa
