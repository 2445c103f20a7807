#include "core/base/text.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <charconv>
#include <cmath>

#include "core/base/json.hpp"

namespace gpuqual {

std::string lower_case(std::string_view text) {
  std::string lower(text);
  for (char& letter : lower) {
    if (letter >= 'A' && letter <= 'Z') letter += 'a' - 'A';
  }
  return lower;
}

std::string upper_case(std::string_view text) {
  std::string upper(text);
  for (char& letter : upper) {
    if (letter >= 'a' && letter <= 'z') letter -= 'a' - 'A';
  }
  return upper;
}

std::string trimmed(std::string_view text) {
  constexpr std::string_view kSpace = " \t\r\n";
  const size_t first = text.find_first_not_of(kSpace);
  if (first == std::string_view::npos) return "";
  return std::string(text.substr(first, text.find_last_not_of(kSpace) - first + 1));
}

std::string first_line(std::string_view text) {
  return std::string(text.substr(0, text.find('\n')));
}

std::vector<std::string> split(std::string_view text, std::string_view separators) {
  std::vector<std::string> pieces;
  for (size_t begin = 0; begin < text.size();) {
    const size_t end = std::min(text.find_first_of(separators, begin), text.size());
    if (end > begin) pieces.emplace_back(text.substr(begin, end - begin));
    begin = end + 1;
  }
  return pieces;
}

std::string join(const std::vector<std::string>& parts, std::string_view separator) {
  return fmt::format("{}", fmt::join(parts.begin(), parts.end(), separator));
}

std::string join_at_most(const std::vector<std::string>& parts, size_t limit) {
  if (parts.size() <= limit) return join(parts);
  return fmt::format("{} and {} more", join({parts.begin(), parts.begin() + limit}),
                     parts.size() - limit);
}

std::string counted(size_t count, std::string_view noun) {
  return fmt::format("{} {}{}", count, noun, count == 1 ? "" : "s");
}

std::string figure_text(double value) {
  const bool whole = std::abs(value) >= 1000 && std::abs(value) < 1e12;
  return whole ? fmt::format("{:.0f}", value) : fmt::format("{:.4g}", value);
}

// The JSON library already knows how to mend broken UTF-8.
std::string valid_utf8(std::string_view text) { return Json::parse(dump(Json(text))); }

std::string printable(std::string_view text) {
  const auto plain = [](char letter) { return letter >= ' ' && letter <= '~'; };
  if (std::ranges::all_of(text, plain)) return std::string(text);
  const std::string valid = valid_utf8(text);
  std::string safe;
  for (size_t i = 0; i < valid.size(); ++i) {
    const auto byte = [&](size_t ahead) { return static_cast<unsigned char>(valid[i + ahead]); };
    const bool c0 = (byte(0) < 0x20 && byte(0) != '\n' && byte(0) != '\t') || byte(0) == 0x7f;
    const bool c1 = byte(0) == 0xc2 && byte(1) < 0xa0;
    const bool not_in_xml = byte(0) == 0xef && byte(1) == 0xbf && byte(2) >= 0xbe;
    if (c0 || c1 || not_in_xml) {
      safe += kReplacementCharacter;
      i += (c1 ? 1 : 0) + (not_in_xml ? 2 : 0);
    } else {
      safe += valid[i];
    }
  }
  return safe;
}

std::string xml_escaped(std::string_view text) {
  constexpr std::string_view kSpecial = "<>&\"'\n\t";
  std::string escaped;
  for (const char letter : printable(text)) {
    if (kSpecial.find(letter) == std::string_view::npos) {
      escaped += letter;
    } else {
      escaped += fmt::format("&#{};", static_cast<int>(letter));
    }
  }
  return escaped;
}

std::string shell_command(const std::vector<std::string>& words) {
  constexpr std::string_view kPlain =
      "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-+=:,./@%";
  std::vector<std::string> quoted;
  for (const std::string& word : words) {
    if (!word.empty() && word.find_first_not_of(kPlain) == std::string::npos) {
      quoted.push_back(word);
      continue;
    }
    std::string inside;
    for (const char letter : word) inside += letter == '\'' ? "'\\''" : std::string(1, letter);
    quoted.push_back("'" + inside + "'");
  }
  return join(quoted, " ");
}

std::optional<uint64_t> parse_number(std::string_view text) {
  const bool hexadecimal = text.starts_with("0x");
  const char* end = text.data() + text.size();
  uint64_t number = 0;
  const auto parsed =
      std::from_chars(text.data() + (hexadecimal ? 2 : 0), end, number, hexadecimal ? 16 : 10);
  return parsed.ec == std::errc() && parsed.ptr == end ? std::optional(number) : std::nullopt;
}

std::optional<int64_t> parse_count(std::string_view text) {
  const auto number = parse_number(text);
  return number <= uint64_t{INT64_MAX} ? number : std::nullopt;
}

}  // namespace gpuqual
