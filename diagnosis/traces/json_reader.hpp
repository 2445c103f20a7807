// Reads JSON as it streams by. Unlike a general library it hands numbers over as text, bounds
// its memory, and accepts what profilers really write: bad bytes, NaN and trailing commas.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "diagnosis/input.hpp"
#include "diagnosis/traces/trace.hpp"

namespace gpuqual::diagnosis {

class JsonReader {
 public:
  static constexpr int kMaxDepth = 1000;
  static constexpr size_t kKeptBytes = kKeptNameBytes;  // of each string

  explicit JsonReader(Input& input) : input_(input), rest_(input.block()) {}

  // The first character of what comes next.
  char peek();

  // `visit(key)` must read or skip the value. The key is valid until it does.
  template <class Visit>
  void read_object(Visit visit) {
    for (bool more = open('{', '}'); more; more = next_item('}')) {
      if (peek() != '"') throw error("a key in quotes was expected");
      read_scalar(key_);
      expect(':');
      visit(std::string_view(key_));
    }
  }

  // `visit()` must read or skip the element.
  template <class Visit>
  void read_array(Visit visit) {
    for (bool more = open('[', ']'); more; more = next_item(']')) visit();
  }

  // A string's content, or a number or word as it is written.
  void read_scalar(std::string& text);
  void skip_value();
  void expect_end();

  // An error that names the input and the place in it.
  std::runtime_error error(std::string_view problem) const;

 private:
  bool open(char opening, char closing);
  bool next_item(char closing);
  bool close_if(char closing);
  void expect(char wanted);
  bool fill();
  bool skip_space();
  char take();
  void read_string(std::string& text);
  void read_escape(std::string& text);
  std::runtime_error truncated() const;

  Input& input_;
  std::string_view rest_;  // of the current block
  uint64_t block_offset_ = 0;
  int depth_ = 0;
  std::string key_;
  std::string skipped_;
  TextDecoder escapes_{"\xfe\xff"};
};

}  // namespace gpuqual::diagnosis
