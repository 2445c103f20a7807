#include "tests/kernels/code_object.hpp"

#include <amd_comgr.h>
#include <cxxabi.h>
#include <elf.h>

#include <cstdlib>
#include <map>
#include <memory>
#include <stdexcept>

namespace gpuqual::test {
namespace {

template <class T>
T read_at(std::string_view bytes, size_t offset) {
  T value;
  if (bytes.copy(reinterpret_cast<char*>(&value), sizeof value, offset) != sizeof value) {
    throw std::runtime_error("the compiled code is cut short");
  }
  return value;
}

std::string demangled(const std::string& symbol) {
  const std::unique_ptr<char, void (*)(void*)> name(
      abi::__cxa_demangle(symbol.c_str(), nullptr, nullptr, nullptr), std::free);
  return name ? name.get() : symbol;
}

// The bytes of each symbol that has any.
std::map<std::string, std::string_view> symbols_in(std::string_view elf) {
  const auto header = read_at<Elf64_Ehdr>(elf, 0);
  const auto section = [&](size_t index) {
    return read_at<Elf64_Shdr>(elf, header.e_shoff + index * header.e_shentsize);
  };
  std::map<std::string, std::string_view> symbols;
  for (size_t index = 0; index < header.e_shnum; ++index) {
    const Elf64_Shdr table = section(index);
    if (table.sh_type != SHT_DYNSYM) continue;
    for (size_t at = 0; at < table.sh_size; at += sizeof(Elf64_Sym)) {
      const auto symbol = read_at<Elf64_Sym>(elf, table.sh_offset + at);
      if (symbol.st_size == 0) continue;
      const Elf64_Shdr home = section(symbol.st_shndx);
      if (home.sh_type != SHT_PROGBITS) continue;
      symbols[&elf.at(section(table.sh_link).sh_offset + symbol.st_name)] =
          elf.substr(home.sh_offset + symbol.st_value - home.sh_addr, symbol.st_size);
    }
  }
  return symbols;
}

struct Cursor {
  std::string_view code;
  std::string mnemonic;

  static uint64_t read(uint64_t from, char* to, uint64_t size, void* self) {
    return static_cast<Cursor*>(self)->code.copy(to, size, from);
  }

  static void print(const char* line, void* self) {
    std::string_view text = line;
    text.remove_prefix(text.find_first_not_of(" \t"));
    static_cast<Cursor*>(self)->mnemonic = text.substr(0, text.find(' '));
  }
};

}  // namespace

std::vector<std::string_view> code_objects_in(std::string_view file, const std::string& target) {
  constexpr std::string_view kMagic = "__CLANG_OFFLOAD_BUNDLE__";
  struct Entry {
    uint64_t offset;
    uint64_t size;
    uint64_t name_length;
  };
  std::vector<std::string_view> objects;
  for (size_t at = file.find(kMagic); at != file.npos; at = file.find(kMagic, at + 1)) {
    const std::string_view bundle = file.substr(at);
    size_t next = kMagic.size() + sizeof(uint64_t);
    for (auto left = read_at<uint64_t>(bundle, kMagic.size()); left > 0; --left) {
      const auto entry = read_at<Entry>(bundle, next);
      if (bundle.substr(next + sizeof entry, entry.name_length).ends_with(target)) {
        objects.push_back(bundle.substr(entry.offset, entry.size));
      }
      next += sizeof entry + entry.name_length;
    }
  }
  return objects;
}

// The descriptor's layout is in LLVM's AMDGPUUsage.
std::vector<CompiledKernel> kernels_in(std::string_view code_object) {
  const std::map<std::string, std::string_view> symbols = symbols_in(code_object);
  std::vector<CompiledKernel> kernels;
  for (const auto& [name, code] : symbols) {
    const auto descriptor = symbols.find(name + ".kd");
    if (descriptor == symbols.end()) continue;
    const auto resources = read_at<uint32_t>(descriptor->second, 48);
    kernels.push_back({.name = demangled(name),
                       .code = code,
                       .scratch_bytes = read_at<uint32_t>(descriptor->second, 4),
                       .lds_bytes = read_at<uint32_t>(descriptor->second, 0),
                       .vector_registers = 8 * ((resources & 0x3f) + 1),
                       .scalar_registers = 8 * ((resources >> 6 & 0xf) + 1)});
  }
  return kernels;
}

Listing disassemble(std::string_view code, const std::string& gfx) {
  amd_comgr_disassembly_info_t disassembler{};
  if (amd_comgr_create_disassembly_info(("amdgcn-amd-amdhsa--" + gfx).c_str(), Cursor::read,
                                        Cursor::print, [](uint64_t, void*) {},
                                        &disassembler) != AMD_COMGR_STATUS_SUCCESS) {
    throw std::runtime_error("comgr has no disassembler for " + gfx);
  }
  Cursor cursor{code};
  Listing listing;
  std::map<uint64_t, size_t> index_at;
  for (uint64_t at = 0, size = 0; at < code.size(); at += size) {
    if (amd_comgr_disassemble_instruction(disassembler, at, &cursor, &size) !=
        AMD_COMGR_STATUS_SUCCESS) {
      throw std::runtime_error("no instruction at offset " + std::to_string(at));
    }
    index_at[at] = listing.whole.size();
    listing.whole.push_back(cursor.mnemonic);
    if (!cursor.mnemonic.starts_with("s_cbranch") && cursor.mnemonic != "s_branch") continue;
    const int64_t words = read_at<int16_t>(code, at);
    if (words >= 0) continue;
    listing.loops.emplace_back(listing.whole.begin() + index_at.at(at + size + 4 * words),
                               listing.whole.end());
  }
  amd_comgr_destroy_disassembly_info(disassembler);
  return listing;
}

}  // namespace gpuqual::test
