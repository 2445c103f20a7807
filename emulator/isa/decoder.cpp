// Decodes machine code with comgr's disassembler, once for each distinct encoding.
#include "emulator/isa/decoder.hpp"

#include <amd_comgr.h>
#include <dlfcn.h>

#include <algorithm>
#include <charconv>
#include <map>
#include <mutex>
#include <unordered_map>

#include "emulator/isa/opcodes.hpp"

namespace gpuqual::vnode::isa {
namespace {

// comgr brings all of LLVM with it, so only a process that runs a kernel loads it.
template <class Function>
Function* comgr_function(const char* name) {
  static void* const library = dlopen(VNODE_COMGR_LIBRARY, RTLD_LAZY | RTLD_LOCAL);
  void* const function = library == nullptr ? nullptr : dlsym(library, name);
  if (function == nullptr) {
    throw Unsupported(std::string("cannot load ") + name + " from " VNODE_COMGR_LIBRARY);
  }
  return reinterpret_cast<Function*>(function);
}
#define VNODE_COMGR(name) comgr_function<decltype(name)>(#name)

struct Disassembly {
  uint64_t encoding = 0;
  std::string text;
  uint64_t size = 0;
};

class Disassembler {
 public:
  explicit Disassembler(const Target& target) {
    const std::string isa = "amdgcn-amd-amdhsa--" + std::string(target.name);
    const auto no_annotation = [](uint64_t, void*) {};
    if (VNODE_COMGR(amd_comgr_create_disassembly_info)(isa.c_str(), read, print, no_annotation,
                                                       &info_) != AMD_COMGR_STATUS_SUCCESS) {
      throw Unsupported("this ROCm's comgr has no disassembler for " + std::string(target.name));
    }
  }

  Disassembly operator()(uint64_t encoding) const {
    Disassembly result{.encoding = encoding};
    if (disassemble_(info_, 0, &result, &result.size) == AMD_COMGR_STATUS_SUCCESS) return result;
    std::array<char, 16> digits{};
    char* const end = std::to_chars(digits.begin(), digits.end(), encoding, 16).ptr;
    return {encoding, "invalid encoding 0x" + std::string(digits.data(), end), sizeof encoding};
  }

 private:
  static uint64_t read(uint64_t /*from*/, char* to, uint64_t size, void* result) {
    size = std::min<uint64_t>(size, sizeof(uint64_t));
    std::memcpy(to, &static_cast<Disassembly*>(result)->encoding, size);
    return size;
  }

  static void print(const char* line, void* result) {
    const std::string_view text = line;
    static_cast<Disassembly*>(result)->text =
        text.substr(std::min(text.find_first_not_of(" \t"), text.size()));
  }

  decltype(amd_comgr_disassemble_instruction)* disassemble_ =
      VNODE_COMGR(amd_comgr_disassemble_instruction);
  amd_comgr_disassembly_info_t info_{};
};

Instruction parse_or_refuse(const Target& target, const Disassembly& disassembly) {
  static constexpr Opcode kRefused{
      .run = [](Wave&, const Instruction& instruction) { throw Unsupported(instruction); },
      .ends_block = true};
  try {
    return parse_instruction(target, disassembly.text, disassembly.encoding);
  } catch (const Unsupported&) {
    return {.run = kRefused.run, .opcode = &kRefused, .text = disassembly.text};
  }
}

class Decoder {
 public:
  explicit Decoder(const Target& target) : target_(target), disassemble_(target) {}

  const Instruction& decode(uint64_t encoding) {
    const auto first_word = static_cast<uint32_t>(encoding);
    if (const auto known = short_.find(first_word); known != short_.end()) return known->second;
    if (const auto known = long_.find(encoding); known != long_.end()) return known->second;
    const Disassembly disassembly = disassemble_(encoding);
    Instruction& added = disassembly.size == 4 ? short_[first_word] : long_[encoding];
    added = parse_or_refuse(target_, disassembly);
    added.size = disassembly.size;
    return added;
  }

 private:
  const Target& target_;
  Disassembler disassemble_;
  std::unordered_map<uint64_t, Instruction> short_;
  std::unordered_map<uint64_t, Instruction> long_;
};

}  // namespace

const Instruction& decode(const Target& target, uint64_t encoding) {
  static auto& mutex = *new std::mutex;
  static auto& decoders = *new std::map<std::string_view, Decoder>;
  const std::lock_guard lock(mutex);
  return decoders.try_emplace(target.name, target).first->second.decode(encoding);
}

}  // namespace gpuqual::vnode::isa
