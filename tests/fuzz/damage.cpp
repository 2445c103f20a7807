#include "tests/fuzz/damage.hpp"

#include <algorithm>
#include <array>

namespace gpuqual::test {
namespace {

constexpr std::array kNumbers = {
    "0",     "-1",     "2",   "0.5",        "1e-320",      "1e30",
    "1e308", "-1e308", "255", "2147483647", "-2147483648", "9223372036854775807",
    "null",  "nan",    "inf", "4294967296", "[]",          "18446744073709551615"};
constexpr std::array kStrings = {"",     " ",  "*",    "{}",   "\\u0000", "\\u001b[2J", "\\n",
                                 "<&'>", "é",  "\xff", "fail", "skip",    "off",        "9 to 0",
                                 "a.b",  "..", "%s%n", "\\\\", "=1+1"};
constexpr std::array kBytes = {"\r", "\n", "\t", "\x1b[", "\xff", "\xc2", "\xef\xbb\xbf",
                               "\"", "'",  "[",  "]",     "{",    "}",    "\\",
                               ",",  "-",  ".",  ":",     "=",    "#"};

std::string line_around(std::string& text, size_t at, bool remove) {
  const size_t begin = text.rfind('\n', at) + 1;
  const size_t length = std::min(text.find('\n', begin), text.size()) - begin + 1;
  std::string line = text.substr(begin, length);
  if (remove) text.erase(begin, length);
  return line;
}

}  // namespace

std::string damaged(std::string text, std::mt19937& random) {
  const auto any = [&](const auto& list) { return list[random() % list.size()]; };
  const auto anywhere = [&] { return random() % (text.size() + 1); };
  const size_t at = anywhere();
  const unsigned way = random() % 10;
  if (const size_t digit = text.find_first_of("0123456789", at); way < 4 && digit != text.npos) {
    constexpr const char* kOfNumber = "0123456789.";
    const size_t begin = text.find_last_not_of(kOfNumber, digit) + 1;
    return text.replace(begin, text.find_first_not_of(kOfNumber, digit) - begin, any(kNumbers));
  }
  const size_t value = std::min({text.find(":\"", at), text.find(" \"", at)});
  if (way < 6 && value != text.npos) {
    return text.replace(value + 2, text.find('"', value + 2) - value - 2, any(kStrings));
  }
  if (way < 8) {
    const std::string line = line_around(text, at, /*remove=*/random() % 2 == 0);
    return random() % 3 == 0 ? text : text.insert(text.rfind('\n', anywhere()) + 1, line);
  }
  return way == 8 ? text.insert(at, any(kBytes)) : text.erase(at, 1 + random() % 40);
}

}  // namespace gpuqual::test
