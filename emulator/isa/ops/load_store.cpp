// Loads and stores: scalar, global, flat, scratch and LDS.
#include "emulator/isa/opcodes.hpp"
#include "emulator/isa/ops/addressing.hpp"

namespace gpuqual::vnode::isa {
namespace {

constexpr float kLdsBytesPerCycle = 128;

template <size_t kWords>
void load_words(const Access& access, Row* rows) {
  access.for_each_lane<4 * kWords>([rows](size_t lane, const std::byte* from) {
    for (size_t word = 0; word < kWords; ++word)
      rows[word][lane] = load_as<uint32_t>(from + 4 * word);
  });
}

template <size_t kWords>
void store_words(const Access& access, Row* rows) {
  access.for_each_lane<4 * kWords>([rows](size_t lane, std::byte* to) {
    for (size_t word = 0; word < kWords; ++word) store_as(to + 4 * word, rows[word][lane]);
  });
}

// Extends a T into the bits `kFilled` of the register.
template <class T, uint32_t kFilled = ~0U>
void load_part(const Access& access, Row* rows) {
  access.for_each_lane<sizeof(T)>([rows](size_t lane, const std::byte* from) {
    const auto value = static_cast<uint32_t>(int32_t{load_as<T>(from)})
                       << std::countr_zero(kFilled);
    rows[0][lane] = (value & kFilled) | (rows[0][lane] & ~kFilled);
  });
}

template <class T, int kShift = 0>
void store_part(const Access& access, Row* rows) {
  access.for_each_lane<sizeof(T)>([rows](size_t lane, std::byte* to) {
    store_as(to, static_cast<T>(rows[0][lane] >> kShift));
  });
}

struct Transfer {
  std::string_view name;
  std::string_view lds_name;
  size_t size;
  void (*move)(const Access&, Row* rows);
};

constexpr uint32_t kLowHalf = 0x0000ffff;
constexpr uint32_t kHighHalf = 0xffff0000;

constexpr Transfer kLoads[] = {
    {"dword", "b32", 4, load_words<1>},
    {"dwordx2", "b64", 8, load_words<2>},
    {"dwordx3", "b96", 12, load_words<3>},
    {"dwordx4", "b128", 16, load_words<4>},
    {"ubyte", "u8", 1, load_part<uint8_t>},
    {"sbyte", "i8", 1, load_part<int8_t>},
    {"ushort", "u16", 2, load_part<uint16_t>},
    {"sshort", "i16", 2, load_part<int16_t>},
    {"ubyte_d16", "u8_d16", 1, load_part<uint8_t, kLowHalf>},
    {"sbyte_d16", "i8_d16", 1, load_part<int8_t, kLowHalf>},
    {"short_d16", "u16_d16", 2, load_part<uint16_t, kLowHalf>},
    {"ubyte_d16_hi", "u8_d16_hi", 1, load_part<uint8_t, kHighHalf>},
    {"sbyte_d16_hi", "i8_d16_hi", 1, load_part<int8_t, kHighHalf>},
    {"short_d16_hi", "u16_d16_hi", 2, load_part<uint16_t, kHighHalf>},
};

constexpr Transfer kStores[] = {
    {"dword", "b32", 4, store_words<1>},
    {"dwordx2", "b64", 8, store_words<2>},
    {"dwordx3", "b96", 12, store_words<3>},
    {"dwordx4", "b128", 16, store_words<4>},
    {"byte", "b8", 1, store_part<uint8_t>},
    {"short", "b16", 2, store_part<uint16_t>},
    {"byte_d16_hi", "b8_d16_hi", 1, store_part<uint8_t, 16>},
    {"short_d16_hi", "b16_d16_hi", 2, store_part<uint16_t, 16>},
};

void load_from(Wave& wave, const Addresses& addresses, const Transfer& transfer, size_t reg) {
  if (wave.exec() == 0) return;
  transfer.move(Access(wave, addresses, transfer.size, false), &wave.v[reg]);
}

void store_to(Wave& wave, const Addresses& addresses, const Transfer& transfer, size_t reg) {
  if (wave.exec() == 0) return;
  Access access(wave, addresses, transfer.size, true);
  transfer.move(access, &wave.v[reg]);
  access.finish_store();
}

using Locator = Addresses (*)(const Wave&, const Instruction&);

template <Locator kLocate>
void vector_load(Wave& wave, const Instruction& instruction) {
  const Addresses addresses = kLocate(wave, instruction);
  if (instruction.coherent) {
    ++wave.context->possible_waits;
    if (wave.polls.note_read(addresses[first_lane(wave.exec())])) wave.state = Wave::kSleeping;
  }
  load_from(wave, addresses, kLoads[instruction.variant], instruction.dst.reg);
}

template <Locator kLocate>
void vector_store(Wave& wave, const Instruction& instruction) {
  store_to(wave, kLocate(wave, instruction), kStores[instruction.variant], instruction.src[1].reg);
}

// ds_read2 and ds_write2 count their two offsets in elements, or in strides of 64 elements.
template <uint32_t kStride>
void lds_load_two(Wave& wave, const Instruction& instruction) {
  const Transfer& transfer = kLoads[instruction.variant];
  const uint32_t unit = kStride * transfer.size;
  const Addresses first = Addresses::lds(wave, instruction, unit * instruction.offset);
  const Addresses second = Addresses::lds(wave, instruction, unit * instruction.offset1);
  load_from(wave, first, transfer, instruction.dst.reg);
  load_from(wave, second, transfer, instruction.dst.reg + transfer.size / 4);
}

template <uint32_t kStride>
void lds_store_two(Wave& wave, const Instruction& instruction) {
  const Transfer& transfer = kStores[instruction.variant];
  const uint32_t unit = kStride * transfer.size;
  store_to(wave, Addresses::lds(wave, instruction, unit * instruction.offset), transfer,
           instruction.src[1].reg);
  store_to(wave, Addresses::lds(wave, instruction, unit * instruction.offset1), transfer,
           instruction.src[2].reg);
}

// A scalar load goes through a cache that all waves share, so it counts as no traffic.
template <size_t kWords>
void scalar_load(Wave& wave, const Instruction& instruction) {
  const Operand& displacement = instruction.src[1];
  const uint64_t offset = displacement.kind == Operand::kScalar ? wave.s[displacement.reg]
                                                                : displacement.constant.integer64;
  const uint64_t address =
      (wave.pair(instruction.src[0].reg) + offset + instruction.offset) & ~uint64_t{3};
  TranslationCache& memory = wave.context->memory;
  const MemorySpan& span = memory.span(address, false);
  if (span.end - address >= 4 * kWords) {
    std::memcpy(&wave.s[instruction.dst.reg], host_address(span, address), 4 * kWords);
  } else {
    memory.read(address, &wave.s[instruction.dst.reg], 4 * kWords);
  }
}

// Unlike other stores, buffer_store names its data before its address.
void put_address_first(Instruction& instruction) {
  std::swap(instruction.src[0], instruction.src[1]);
}

Opcode lds_transfer(Opcode opcode, size_t bytes_per_lane) {
  opcode.unit = Unit::kLds;
  opcode.cycles =
      static_cast<float>(kLanes * std::max<size_t>(bytes_per_lane, 4)) / kLdsBytesPerCycle;
  if (opcode.destinations == 1) opcode.circuit = Circuit::kLdsRead;
  return opcode;
}

void add_loads(OpcodeTable& table, uint32_t index) {
  const Transfer& transfer = kLoads[index];
  const auto with = [&](Handler run, Circuit circuit = Circuit::kNone) {
    return Opcode{.run = run, .circuit = circuit, .variant = index};
  };
  table.add({"flat_load_", transfer.name}, with(vector_load<Addresses::flat>, Circuit::kLoad));
  table.add({"global_load_", transfer.name}, with(vector_load<Addresses::flat>, Circuit::kLoad));
  table.add({"scratch_load_", transfer.name},
            with(vector_load<Addresses::scratch>, Circuit::kScratchRead));
  table.add({"buffer_load_", transfer.name},
            with(vector_load<Addresses::buffer>, Circuit::kScratchRead));
  table.add({"ds_read_", transfer.lds_name},
            lds_transfer(with(vector_load<Addresses::lds>), transfer.size));
  if (transfer.size != 4 && transfer.size != 8) return;
  table.add({"ds_read2_", transfer.lds_name},
            lds_transfer(with(lds_load_two<1>), 2 * transfer.size));
  table.add({"ds_read2st64_", transfer.lds_name},
            lds_transfer(with(lds_load_two<64>), 2 * transfer.size));
}

void add_stores(OpcodeTable& table, uint32_t index) {
  const Transfer& transfer = kStores[index];
  const auto with = [&](Handler run, void (*prepare)(Instruction&) = nullptr) {
    return Opcode{.run = run, .destinations = 0, .variant = index, .prepare = prepare};
  };
  Opcode flat = with(vector_store<Addresses::flat>);
  flat.circuit = Circuit::kStore;
  table.add({"flat_store_", transfer.name}, flat);
  table.add({"global_store_", transfer.name}, flat);
  table.add({"scratch_store_", transfer.name}, with(vector_store<Addresses::scratch>));
  table.add({"buffer_store_", transfer.name},
            with(vector_store<Addresses::buffer>, put_address_first));
  table.add({"ds_write_", transfer.lds_name},
            lds_transfer(with(vector_store<Addresses::lds>), transfer.size));
  if (transfer.size != 4 && transfer.size != 8) return;
  table.add({"ds_write2_", transfer.lds_name},
            lds_transfer(with(lds_store_two<1>), 2 * transfer.size));
  table.add({"ds_write2st64_", transfer.lds_name},
            lds_transfer(with(lds_store_two<64>), 2 * transfer.size));
}

}  // namespace

void add_load_store_ops(OpcodeTable& table) {
  for (uint32_t index = 0; index < std::size(kLoads); ++index) add_loads(table, index);
  for (uint32_t index = 0; index < std::size(kStores); ++index) add_stores(table, index);
  table.add({"s_load_dword"}, {.run = scalar_load<1>});
  table.add({"s_load_dwordx2"}, {.run = scalar_load<2>});
  table.add({"s_load_dwordx4"}, {.run = scalar_load<4>});
  table.add({"s_load_dwordx8"}, {.run = scalar_load<8>});
  table.add({"s_load_dwordx16"}, {.run = scalar_load<16>});
}

}  // namespace gpuqual::vnode::isa
