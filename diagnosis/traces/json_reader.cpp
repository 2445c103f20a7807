// Reads JSON as it streams by.
#include "diagnosis/traces/json_reader.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>

namespace gpuqual::diagnosis {
namespace {

bool is_word_byte(char c) {
  return (c >= '0' && c <= '9') || (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || c == '.' ||
         c == '-' || c == '+';
}

// Moves the bytes that satisfy `wanted` from the front of `rest` to `text`, as far as it has room.
template <class Wanted>
void move_run(std::string_view& rest, std::string& text, Wanted wanted) {
  const size_t run = std::find_if_not(rest.begin(), rest.end(), wanted) - rest.begin();
  const size_t room = JsonReader::kKeptBytes - std::min(text.size(), JsonReader::kKeptBytes);
  text.append(rest.data(), std::min(run, room));
  rest.remove_prefix(run);
}

}  // namespace

char JsonReader::peek() {
  if (!skip_space()) throw truncated();
  return rest_.front();
}

void JsonReader::read_scalar(std::string& text) {
  text.clear();
  if (peek() == '"') return read_string(text);
  do {
    move_run(rest_, text, [](char c) { return is_word_byte(c); });
  } while (rest_.empty() && fill());
  if (text.empty()) throw error("a string or a number was expected");
}

void JsonReader::skip_value() {
  const char first = peek();
  if (first == '{') return read_object([&](std::string_view) { skip_value(); });
  if (first == '[') return read_array([&] { skip_value(); });
  read_scalar(skipped_);
}

void JsonReader::expect_end() {
  if (skip_space()) throw error("there is more after its end");
}

std::runtime_error JsonReader::error(std::string_view problem) const {
  const uint64_t offset = block_offset_ + input_.block().size() - rest_.size();
  return input_.error(fmt::format("is not a valid trace: at byte {}, {}", offset, problem));
}

bool JsonReader::open(char opening, char closing) {
  expect(opening);
  if (++depth_ > kMaxDepth) throw error(fmt::format("it nests deeper than {} levels", kMaxDepth));
  return !close_if(closing);
}

bool JsonReader::next_item(char closing) {
  if (close_if(closing)) return false;
  expect(',');
  return !close_if(closing);
}

bool JsonReader::close_if(char closing) {
  if (peek() != closing) return false;
  rest_.remove_prefix(1);
  --depth_;
  return true;
}

void JsonReader::expect(char wanted) {
  if (peek() != wanted) throw error(fmt::format("'{}' was expected", wanted));
  rest_.remove_prefix(1);
}

// False at the end of the input.
bool JsonReader::fill() {
  if (!rest_.empty()) return true;
  block_offset_ += input_.block().size();
  input_.advance();
  rest_ = input_.block();
  return !rest_.empty();
}

bool JsonReader::skip_space() {
  for (; fill(); rest_.remove_prefix(1)) {
    const char c = rest_.front();
    if (c != ' ' && c != '\n' && c != '\r' && c != '\t') return true;
  }
  return false;
}

char JsonReader::take() {
  if (!fill()) throw truncated();
  const char c = rest_.front();
  rest_.remove_prefix(1);
  return c;
}

void JsonReader::read_string(std::string& text) {
  take();
  while (true) {
    move_run(rest_, text, [](char c) { return c != '"' && c != '\\'; });
    if (rest_.empty() && fill()) continue;
    if (take() == '"') {
      text += escapes_.decode({});
      return;
    }
    read_escape(text);
  }
}

void JsonReader::read_escape(std::string& text) {
  const char letter = take();
  uint32_t code = static_cast<uint8_t>(letter);
  if (letter == 'u') {
    const char digits[] = {take(), take(), take(), take()};
    if (std::from_chars(digits, std::end(digits), code, 16).ptr != std::end(digits)) {
      throw error("\\u needs four hexadecimal digits");
    }
  } else if (std::string_view("bfnrt").find(letter) != std::string_view::npos) {
    code = ' ';  // names are shown on one line
  }
  // An escape is a unit of UTF-16, and a character may need two.
  const char unit[] = {static_cast<char>(code >> 8), static_cast<char>(code)};
  if (text.size() < kKeptBytes) text += escapes_.decode({unit, sizeof unit});
}

std::runtime_error JsonReader::truncated() const {
  return input_.error(fmt::format("is truncated: its JSON stops after {} bytes", block_offset_));
}

}  // namespace gpuqual::diagnosis
