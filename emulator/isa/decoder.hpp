// Decodes machine code with comgr's disassembler, once for each distinct encoding.
#pragma once

#include <cstdint>
#include <string_view>

#include "emulator/isa/instruction.hpp"
#include "emulator/isa/target.hpp"

namespace gpuqual::vnode::isa {

// The instruction that starts with these eight bytes; it lives as long as the process. One that
// the interpreter does not know throws Unsupported when it runs.
const Instruction& decode(const Target& target, uint64_t encoding);

// Throws Unsupported for an unknown mnemonic, operand or modifier.
Instruction parse_instruction(const Target& target, std::string_view text, uint32_t first_word);

}  // namespace gpuqual::vnode::isa
