// Turns the disassembler's text into an instruction that can run.

#include <algorithm>
#include <charconv>
#include <utility>
#include <vector>

#include "emulator/isa/decoder.hpp"
#include "emulator/isa/opcodes.hpp"
#include "emulator/isa/small_floats.hpp"

namespace gpuqual::vnode::isa {
namespace {

using std::string_view;

bool strip(string_view& text, string_view head, string_view tail = "") {
  if (text.size() <= head.size() + tail.size()) return false;
  if (!text.starts_with(head) || !text.ends_with(tail)) return false;
  text = text.substr(head.size(), text.size() - head.size() - tail.size());
  return true;
}

bool is_one_of(string_view text, std::initializer_list<string_view> choices) {
  return std::ranges::find(choices, text) != choices.end();
}

// Splits at blanks and commas, but not inside brackets.
std::vector<string_view> split_words(string_view text) {
  std::vector<string_view> words;
  size_t start = 0;
  int depth = 0;
  for (size_t at = 0; at <= text.size(); ++at) {
    const char c = at < text.size() ? text[at] : ' ';
    depth += static_cast<int>(c == '[' || c == '(') - static_cast<int>(c == ']' || c == ')');
    if (depth > 0 || (c != ' ' && c != ',')) continue;
    if (at > start) words.push_back(text.substr(start, at - start));
    start = at + 1;
  }
  return words;
}

// The lane that `lane` reads under a DPP control, if the name is one.
std::optional<int> dpp_source(string_view control, int amount, int lane) {
  const int row = lane & ~15;
  const int column = lane & 15;
  const auto only_if = [](bool exists, int from) { return exists ? from : Dpp::kNoLane; };
  if (control == "quad_perm") return (lane & ~3) | (amount >> 2 * (lane & 3) & 3);
  if (control == "row_shl") return only_if(column + amount < 16, lane + amount);
  if (control == "row_shr") return only_if(column >= amount, lane - amount);
  if (control == "row_ror") return row | ((column - amount) & 15);
  if (control == "wave_shl") return only_if(lane < 63, lane + 1);
  if (control == "wave_shr") return only_if(lane > 0, lane - 1);
  if (control == "wave_rol") return (lane + 1) & 63;
  if (control == "wave_ror") return (lane - 1) & 63;
  if (control == "row_mirror") return lane ^ 15;
  if (control == "row_half_mirror") return lane ^ 7;
  if (control == "row_bcast") return only_if(lane > amount, amount == 15 ? row - 1 : 31);
  if (control == "row_newbcast") return row | amount;
  return std::nullopt;
}

class Parser {
 public:
  Parser(const Target& target, string_view text, uint32_t first_word) : target_(target) {
    result_.text = text;
    result_.immediate = first_word;
  }

  Instruction parse() {
    const std::vector<string_view> words = split_words(result_.text);
    require(!words.empty());
    for (size_t index = 1; index < words.size(); ++index) {
      if (!parse_modifier(words[index])) operands_.push_back(parse_operand(words[index]));
    }
    choose_opcode(words[0]);
    place_operands();
    return result_;
  }

 private:
  void require(bool condition) const {
    if (!condition) throw Unsupported(result_);
  }

  int64_t integer(string_view text) const {
    const bool negative = strip(text, "-");
    const int base = strip(text, "0x") ? 16 : 10;
    uint64_t value = 0;
    const auto [end, error] = std::from_chars(text.begin(), text.end(), value, base);
    require(error == std::errc() && end == text.end());
    return static_cast<int64_t>(negative ? -value : value);
  }

  // "[1,0,1]", packed with the first item lowest.
  uint8_t list(string_view text, int bits_each = 1) const {
    require(strip(text, "[", "]"));
    int packed = 0;
    int shift = 0;
    for (const string_view item : split_words(text)) {
      packed |= static_cast<int>(integer(item)) << shift;
      shift += bits_each;
    }
    return packed;
  }

  Field field(string_view text) const {
    if (strip(text, "BYTE_")) return {static_cast<uint8_t>(8 * integer(text)), 8};
    if (strip(text, "WORD_")) return Field::half(integer(text) == 1);
    require(text == "DWORD");
    return {};
  }

  Constant constant(string_view text) const {
    if (text.find('.') != string_view::npos) {
      double value = 0;
      require(std::from_chars(text.begin(), text.end(), value).ec == std::errc());
      const auto bits = std::bit_cast<uint64_t>(value);
      const auto single = static_cast<float>(value);
      return {bits_of(single), float_to_half(single), bits, bits};
    }
    const auto value = static_cast<uint64_t>(integer(text));
    const auto word = static_cast<uint32_t>(value);
    // A 32-bit literal is the high half of a double.
    const bool literal = text.starts_with("0x") && value == word;
    return {word, word, value, literal ? value << 32 : value};
  }

  static bool parse_named_register(string_view text, Operand& operand) {
    static constexpr std::pair<string_view, uint16_t> kNames[] = {
        {"vcc", kVcc},
        {"exec", kExec},
        {"m0", kM0},
        {"flat_scratch", kFlatScratch},
        {"xnack_mask", kXnackMask},
        {"src_scc", kScc},
        {"src_shared_base", kSharedBase},
        {"src_private_base", kPrivateBase}};
    const bool high = strip(text, "", "_hi");
    strip(text, "", "_lo");
    for (const auto& [name, reg] : kNames) {
      if (text != name) continue;
      operand.kind = Operand::kScalar;
      operand.reg = high ? reg + 1 : reg;
      return true;
    }
    return false;
  }

  void parse_numbered_register(string_view text, Operand& operand) const {
    const char file = text[0];
    text.remove_prefix(1);
    strip(text, "[", "]");
    const size_t colon = text.find(':');
    const int64_t first = integer(text.substr(0, colon));
    const int64_t last = colon == string_view::npos ? first : integer(text.substr(colon + 1));
    require(last < (file == 's' ? kExec : kFirstAgpr));
    operand.kind = file == 's' ? Operand::kScalar : Operand::kVector;
    operand.reg = file == 'a' ? kFirstAgpr + first : first;
    operand.count = last - first + 1;
  }

  Operand parse_operand(string_view text) const {
    Operand operand;
    // These spell out fields that the handlers take from the encoding.
    const string_view function = text.substr(0, text.find('('));
    if (is_one_of(function, {"off", "hwreg", "sendmsg", "gpr_idx", "vmcnt", "lgkmcnt", "expcnt"})) {
      return operand;
    }
    const bool negative_number = text.size() > 1 && text[1] >= '0' && text[1] <= '9';
    operand.negate = strip(text, "neg(", ")") || (!negative_number && strip(text, "-"));
    operand.absolute = strip(text, "|", "|");
    operand.sign_extend = strip(text, "sext(", ")");
    strip(text, "lit(", ")");
    if (parse_named_register(text, operand)) return operand;
    if (is_one_of(text.substr(0, 1), {"s", "v", "a"})) {
      parse_numbered_register(text, operand);
    } else {
      operand.constant = constant(text);
    }
    return operand;
  }

  bool parse_modifier(string_view word) {
    const size_t colon = word.find(':');
    const string_view key = word.substr(0, colon);
    const string_view value = colon == string_view::npos ? "" : word.substr(colon + 1);
    return parse_memory_modifier(key, value) || parse_source_modifier(key, value) ||
           parse_result_modifier(key, value) || parse_dpp_modifier(key, value);
  }

  bool parse_memory_modifier(string_view key, string_view value) {
    if (key == "offset" || key == "offset0") {
      result_.offset = value.starts_with("swizzle") ? result_.immediate : integer(value);
    } else if (key == "offset1") {
      result_.offset1 = integer(value);
    } else if (is_one_of(key, {"glc", "sc0", "sc1"})) {
      result_.coherent = true;
      result_.returns |= key != "sc1";
    } else {
      // Cache policies mean nothing here, and the address operand shows `offen`.
      return is_one_of(key, {"slc", "scc", "nt", "offen"});
    }
    return true;
  }

  bool parse_source_modifier(string_view key, string_view value) {
    if (key == "op_sel") {
      result_.op_sel = list(value);
    } else if (key == "op_sel_hi") {
      result_.op_sel_hi = list(value);
    } else if (key == "neg_lo") {
      result_.neg_lo = list(value);
    } else if (key == "neg_hi") {
      result_.neg_hi = list(value);
    } else if (key == "bitop3") {
      result_.truth_table = integer(value);
    } else if (key == "src0_sel" || key == "src1_sel") {
      source_fields_[key == "src0_sel" ? 0 : 1] = field(value);
    } else {
      return false;
    }
    return true;
  }

  bool parse_result_modifier(string_view key, string_view value) {
    if (key == "clamp") {
      result_.clamp = true;
    } else if (key == "mul" || key == "div") {
      const auto factor = static_cast<float>(integer(value));
      result_.output_scale = key == "mul" ? factor : 1 / factor;
    } else if (key == "dst_sel") {
      result_.dst_field = field(value);
    } else if (key == "dst_unused") {
      if (value == "UNUSED_SEXT") result_.dst_unused = Instruction::kSignExtend;
      if (value == "UNUSED_PRESERVE") result_.dst_unused = Instruction::kPreserve;
    } else {
      return false;
    }
    return true;
  }

  bool parse_dpp_modifier(string_view key, string_view value) {
    if (dpp_source(key, 0, 0)) {
      const int amount = value.empty() ? 0 : key == "quad_perm" ? list(value, 2) : integer(value);
      Dpp& dpp = result_.dpp.emplace();
      for (int lane = 0; lane < 64; ++lane) dpp.from[lane] = *dpp_source(key, amount, lane);
    } else if (result_.dpp && (key == "row_mask" || key == "bank_mask")) {
      const int64_t enabled = integer(value);
      for (int lane = 0; lane < 64; ++lane) {
        const int part = key == "row_mask" ? lane / 16 : lane / 4 % 4;
        if ((enabled >> part & 1) == 0) result_.dpp->written &= ~(uint64_t{1} << lane);
      }
    } else if (result_.dpp && key == "bound_ctrl") {
      result_.dpp->zero_fill = true;  // whether it is spelt with 0 or with 1
    } else {
      return false;
    }
    return true;
  }

  void choose_opcode(string_view mnemonic) {
    std::string name(without_encoding(mnemonic));
    if (const std::string ocp = name + std::string(kOcpFormat);
        target_.ocp_byte_floats && opcode_table().find(ocp) != nullptr) {
      name = ocp;
    }
    const Opcode* opcode = opcode_table().find(name);
    require(opcode != nullptr);
    if (result_.clamp && !opcode->float_result) {
      opcode = opcode_table().find(name.append(kSaturating));
      result_.clamp = false;
    }
    require(opcode != nullptr && (opcode->float_result || result_.output_scale == 1));
    result_.opcode = opcode;
    result_.run = opcode->run;
    result_.variant = opcode->variant;
  }

  void place_operands() {
    const Opcode& opcode = *result_.opcode;
    const size_t destinations = opcode.destinations == Opcode::kIfReturning
                                    ? static_cast<size_t>(result_.returns)
                                    : opcode.destinations;
    require(operands_.size() >= destinations && operands_.size() <= destinations + 4);
    if (destinations > 0) result_.dst = operands_[0];
    if (destinations > 1) result_.carry = operands_[1];
    for (size_t index = destinations; index < operands_.size(); ++index) {
      result_.src[result_.sources++] = operands_[index];
    }
    result_.src[0].field = source_fields_[0];
    result_.src[1].field = source_fields_[1];
    (opcode.prepare != nullptr ? opcode.prepare : select_halves)(result_);

    if (result_.dpp) {
      result_.dpp->reg = std::exchange(result_.src[0].reg, kDppRow);
      result_.run = run_with_dpp;
    }
    for (Operand& source : result_.src) {
      if (!source.field.whole() || source.negate || source.absolute || source.holds_half) continue;
      (source.kind == Operand::kVector ? source.plain : source.uniform) = true;
    }
    result_.plain_result = !result_.clamp && result_.output_scale == 1 && result_.dst_field.whole();
  }

  const Target& target_;
  Instruction result_;
  std::vector<Operand> operands_;
  std::array<Field, 2> source_fields_;
};

}  // namespace

Instruction parse_instruction(const Target& target, std::string_view text, uint32_t first_word) {
  return Parser(target, text, first_word).parse();
}

}  // namespace gpuqual::vnode::isa
