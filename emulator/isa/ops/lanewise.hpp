// Makes a vector instruction from a function of one lane. The function's signature gives the
// types of the operands, and so the meaning of constants and modifiers.
#pragma once

#include <type_traits>
#include <utility>

#include "emulator/isa/opcodes.hpp"
#include "emulator/isa/wave.hpp"

namespace gpuqual::vnode::isa {

// An FP16 operand. It is computed with as FP32, and rounded when it is written.
struct Half {
  Half(float initial) : value(initial) {}
  operator float() const { return value; }
  float value;
};

// The lane's bit of a scalar mask, as all ones or zero.
struct LaneBit {
  uint32_t mask;
};

// The lane's own number. It takes no operand, so it comes last.
struct LaneNumber {
  uint32_t value;
};

// A result, and in the sign bit of `carry` the lane's bit of the scalar destination.
template <class T>
struct WithCarry {
  T value;
  uint32_t carry;
};

template <class T>
inline constexpr bool kIsFloat = std::is_floating_point_v<T> || std::is_same_v<T, Half>;

// The slow ways in and out: constants, scalars, modifiers and inactive lanes.
void fetch_word(const Wave& wave, const Operand& operand, bool half, Row& row);
void fetch_pair(const Wave& wave, const Operand& operand, bool is_double, Row* rows);
void commit_word(Wave& wave, const Instruction& instruction, Row& row);
void commit_half(Wave& wave, const Instruction& instruction, Row& row);
void commit_pair(Wave& wave, const Instruction& instruction, const Row* rows);
void scale_and_clamp_floats(const Instruction& instruction, Row& row);
void scale_and_clamp_doubles(const Instruction& instruction, Row* rows);

template <class T>
T from_word(uint32_t word) {
  if constexpr (kIsFloat<T>) {
    return as_float(word);
  } else {
    return static_cast<T>(word);
  }
}

template <class T>
uint32_t to_word(T value) {
  if constexpr (kIsFloat<T>) {
    return bits_of(value);
  } else {
    return static_cast<std::make_unsigned_t<T>>(value);
  }
}

// A source operand, for all lanes.
template <class T>
class Source {
 public:
  Source(const Wave& wave, const Operand& operand) {
    constexpr bool kHalf = std::is_same_v<T, Half>;
    if (operand.plain && !kHalf) {
      rows_ = &wave.v[operand.reg];
    } else if constexpr (sizeof(T) == 8) {
      fetch_pair(wave, operand, kIsFloat<T>, fetched_);
    } else if (operand.uniform && !kHalf) {
      fetched_[0].fill(wave.scalar<uint32_t>(operand));
    } else {
      fetch_word(wave, operand, kHalf || operand.holds_half, fetched_[0]);
    }
  }
  Source(const Source&) = delete;

  T operator[](size_t lane) const {
    if constexpr (sizeof(T) == 8) {
      return std::bit_cast<T>(join_words(rows_[0][lane], rows_[1][lane]));
    } else {
      return from_word<T>(rows_[0][lane]);
    }
  }

 private:
  Row fetched_[(sizeof(T) + 3) / 4];
  const Row* rows_ = fetched_;
};

template <>
class Source<LaneBit> {
 public:
  Source(const Wave& wave, const Operand& operand) {
    expand_mask(wave.scalar<uint64_t>(operand), row_);
  }
  LaneBit operator[](size_t lane) const { return {row_[lane]}; }

 private:
  Row row_;
};

template <>
class Source<LaneNumber> {
 public:
  Source(const Wave& /*wave*/, const Operand& /*operand*/) {}
  LaneNumber operator[](size_t lane) const { return {static_cast<uint32_t>(lane)}; }
};

// The destination. Where nothing is in the way, lanes go straight to the register.
template <class T>
class Sink {
 public:
  Sink(Wave& wave, const Instruction& instruction) {
    if (instruction.plain_result && wave.exec() == kAllLanes && !std::is_same_v<T, Half>) {
      rows_ = &wave.v[instruction.dst.reg];
    }
  }
  Sink(const Sink&) = delete;

  void set(size_t lane, T value) {
    if constexpr (sizeof(T) == 8) {
      const auto bits = std::bit_cast<uint64_t>(value);
      rows_[0][lane] = bits;
      rows_[1][lane] = bits >> 32;
    } else {
      rows_[0][lane] = to_word(value);
    }
  }

  void finish(Wave& wave, const Instruction& instruction) {
    if (rows_ != pending_) return;
    if constexpr (std::is_same_v<T, Half>) {
      commit_half(wave, instruction, pending_[0]);
    } else if constexpr (sizeof(T) == 8) {
      if constexpr (kIsFloat<T>) scale_and_clamp_doubles(instruction, pending_);
      commit_pair(wave, instruction, pending_);
    } else {
      if constexpr (kIsFloat<T>) scale_and_clamp_floats(instruction, pending_[0]);
      commit_word(wave, instruction, pending_[0]);
    }
  }

 private:
  Row pending_[(sizeof(T) + 3) / 4];
  Row* rows_ = pending_;
};

template <class T>
class Sink<WithCarry<T>> {
 public:
  Sink(Wave& wave, const Instruction& instruction) : values_(wave, instruction) {}

  void set(size_t lane, WithCarry<T> result) {
    values_.set(lane, result.value);
    carries_[lane] = result.carry;
  }

  void finish(Wave& wave, const Instruction& instruction) {
    values_.finish(wave, instruction);
    wave.set_pair(instruction.carry.reg, collect_mask(carries_) & wave.exec());
  }

 private:
  Sink<T> values_;
  Row carries_;
};

template <class Function, class Signature = decltype(&Function::operator())>
struct Lanewise;

template <class Function, class Result, class... Parameters>
struct Lanewise<Function, Result (Function::*)(Parameters...) const> {
  static constexpr bool kFloatResult = kIsFloat<Result>;
  static constexpr bool kShortResult = std::is_same_v<Result, Half> || sizeof(Result) == 2;
  static constexpr bool kUsesDoubles =
      std::is_same_v<Result, double> || (std::is_same_v<Parameters, double> || ...);
  static constexpr uint8_t kDestinations = requires(Result result) { result.carry; } ? 2 : 1;

  static void run(Wave& wave, const Instruction& instruction) {
    fetch(wave, instruction, std::index_sequence_for<Parameters...>());
  }

 private:
  template <size_t... kIndex>
  static void fetch(Wave& wave, const Instruction& instruction, std::index_sequence<kIndex...>) {
    compute(wave, instruction, Source<Parameters>(wave, instruction.src[kIndex])...);
  }

  static void compute(Wave& wave, const Instruction& instruction,
                      const Source<Parameters>&... sources) {
    Sink<Result> sink(wave, instruction);
    VNODE_EACH_LANE sink.set(lane, Function()(sources[lane]...));
    sink.finish(wave, instruction);
  }
};

// Completes `opcode` with what follows from a lambda that has no captures.
template <class Function>
Opcode lanewise(Function /*function*/, Opcode opcode = {}) {
  using Traits = Lanewise<Function>;
  opcode.run = Traits::run;
  opcode.unit = Traits::kUsesDoubles ? Unit::kDouble : Unit::kVector;
  opcode.destinations = Traits::kDestinations;
  opcode.float_result = Traits::kFloatResult;
  opcode.short_result = Traits::kShortResult;
  return opcode;
}

}  // namespace gpuqual::vnode::isa
