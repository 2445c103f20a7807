#include "runner/bundle/redactor.hpp"

#include <fmt/format.h>
#include <re2/re2.h>

#include <algorithm>
#include <cctype>

#include "core/base/json.hpp"
#include "core/base/text.hpp"

namespace gpuqual::bundle {
namespace {

// A shorter one could be part of any word or figure. A secret or a serial is then removed only
// where its context shows it, and a name only where it is a whole word.
constexpr size_t kShortestDistinct = 6;

bool is_letter_or_digit(char c) { return std::isalnum(static_cast<unsigned char>(c)) != 0; }

bool is_whole_word(std::string_view text, size_t begin, size_t end) {
  // "vm" is no word of VM_L2_PROTECTION_FAULT.
  const auto joins = [&](char c) { return is_letter_or_digit(c) || (c == '_' && end - begin < 3); };
  return (begin == 0 || !joins(text[begin - 1])) && (end == text.size() || !joins(text[end]));
}

// Where the domain after a host's name ends. "node7.log" is a file.
size_t end_of_domain(std::string_view text, size_t end) {
  static const RE2 kDomain(R"(((?:\.[a-z][a-z0-9-]*)+))", RE2::Latin1);
  static const RE2 kFileType(R"(\.(log|txt|out|err|json|jsonl|csv|html|xml|toml|prom|md|sh|py)$)");
  re2::StringPiece rest(text.data() + end, text.size() - end);
  std::string domain;
  if (!RE2::Consume(&rest, kDomain, &domain)) return end;
  RE2::Replace(&domain, kFileType, "");
  return end + domain.size();
}

// Where the names of other hosts in front of a domain begin.
size_t start_of_labels(std::string_view text, size_t begin) {
  if (begin == 0 || text[begin - 1] != '.') return begin;
  const auto in_name = [](char c) { return is_letter_or_digit(c) || c == '.' || c == '-'; };
  while (begin > 0 && in_name(text[begin - 1])) --begin;
  return begin;
}

// Long text is cut with an ellipsis, which may fall within a value. Where its remains lie.
std::vector<std::pair<size_t, size_t>> cut_spellings(std::string_view text,
                                                     std::string_view spelling) {
  constexpr std::string_view kEllipsis = "…";
  constexpr size_t kShortestRemains = 4;
  std::vector<std::pair<size_t, size_t>> found;
  for (size_t cut = text.find(kEllipsis); cut != text.npos; cut = text.find(kEllipsis, cut + 1)) {
    for (size_t size = std::min(cut, spelling.size() - 1); size >= kShortestRemains; --size) {
      if (text.substr(cut - size, size) != spelling.substr(0, size)) continue;
      found.emplace_back(cut - size, cut);
      break;
    }
  }
  return found;
}

std::string without_quotes(const std::string& quoted) {
  return quoted.substr(1, quoted.size() - 2);
}

}  // namespace

void Redactor::add_spelling(Private what, const std::string& spelling, const std::string& value) {
  const bool is_name = what == Private::kHost || what == Private::kUser;
  const std::string lower = lower_case(spelling);
  if (lower.size() < (is_name ? 2 : kShortestDistinct) || is_common_name(lower)) return;
  spellings_.try_emplace(lower, Known{what, value});
}

void Redactor::add_host(const std::string& name) {
  const size_t dot = name.find('.');
  const std::string first = name.substr(0, dot);
  add_spelling(Private::kHost, name, first);
  if (dot == name.npos || parse_number(first)) return;
  // The first label of "example.com" or "www.example.com" is no machine's name.
  const std::string domain = name.substr(dot + 1);
  if (first != "www") add_spelling(Private::kHost, first, first);
  if (domain.find('.') != domain.npos) add_spelling(Private::kHost, domain, domain);
}

void Redactor::add(Private what, std::string_view value) {
  std::string plain = trimmed(value);
  if (what == Private::kHost) add_host(lower_case(plain));
  if (what == Private::kSerial) {
    if (plain.starts_with("0x")) plain.erase(0, 2);
    const std::string digits = plain.substr(std::min(plain.find_first_not_of('0'), plain.size()));
    if (digits.empty()) return;
    add_spelling(what, digits, plain);
    // KFD shows in decimal what sysfs shows in hexadecimal.
    if (const auto number = parse_number("0x" + plain); number && digits.size() > 12) {
      add_spelling(what, std::to_string(*number), plain);
    }
  }
  if (what == Private::kSecret) {
    RE2::GlobalReplace(&plain, R"('\\'')", "'");
    // What was taken for its end may be that of a sentence, a command or a URL's parameter.
    add_spelling(what, plain.substr(0, plain.find_first_of(";,&)]}")), plain);
    add_spelling(what, plain.substr(0, plain.find_last_not_of(".:") + 1), plain);
  }
  const std::string in_shell = shell_command({plain});
  for (const std::string& text : {plain, in_shell == plain ? plain : without_quotes(in_shell)}) {
    add_spelling(what, text, plain);
    add_spelling(what, without_quotes(dump(text)), plain);
    add_spelling(what, xml_escaped(text), plain);
    std::string named = text;
    for (const auto& [letter, entity] : {std::pair{"&", "&amp;"}, std::pair{"<", "&lt;"},
                                         std::pair{">", "&gt;"}, std::pair{"\"", "&quot;"}}) {
      RE2::GlobalReplace(&named, letter, entity);
    }
    add_spelling(what, named, plain);
  }
}

void Redactor::learn(std::string_view text) {
  for (const PrivatePiece& piece : find_private_pieces(text)) {
    if (piece.is_told_by_context && !spellings_.contains(lower_case(piece.text))) {
      add(piece.what, piece.text);
    }
  }
}

void Redactor::learn_opaque_words(std::string_view text) {
  static const RE2 kLongWord("([A-Za-z0-9]{20,})", RE2::Latin1);
  re2::StringPiece rest(text.data(), text.size());
  for (std::string word; RE2::FindAndConsume(&rest, kLongWord, &word);) {
    const auto digits = std::ranges::count_if(word, [](char c) { return c <= '9'; });
    if (digits >= 2 && digits < std::ssize(word)) add(Private::kSecret, word);
  }
}

void Redactor::find_known(std::string_view text, std::vector<Span>& spans) const {
  const std::string lower = lower_case(text);
  for (const auto& [spelling, known] : spellings_) {
    for (const auto& [begin, end] : cut_spellings(lower, spelling))
      spans.push_back({begin, end, known});
    for (size_t at = lower.find(spelling); at != lower.npos; at = lower.find(spelling, at + 1)) {
      Span span{at, at + spelling.size(), known};
      if (spelling.size() < kShortestDistinct && !is_whole_word(lower, at, span.end)) continue;
      if (known.what == Private::kHost) {
        span.end = end_of_domain(lower, span.end);
        if (spelling.find('.') != spelling.npos) span.begin = start_of_labels(lower, at);
        if (span.begin < at) {
          span.known.value = lower.substr(span.begin, lower.find('.', span.begin) - span.begin);
        }
      }
      spans.push_back(std::move(span));
    }
  }
}

std::string Redactor::redacted(std::string_view text) {
  std::vector<Span> spans;
  find_known(text, spans);
  for (const PrivatePiece& piece : find_private_pieces(text)) {
    const size_t begin = piece.text.data() - text.data();
    spans.push_back({begin, begin + piece.text.size(), {piece.what, std::string(piece.text)}});
  }
  std::ranges::stable_sort(spans, {}, &Span::begin);
  std::string result;
  size_t done = 0;
  for (const Span& span : spans) {
    if (span.begin >= done) {
      result += text.substr(done, span.begin - done);
      result += stand_in(span.known.what, span.known.value);
    }
    done = std::max(done, span.end);
  }
  return result.append(text.substr(done));
}

std::string Redactor::stand_in(Private what, std::string_view value) {
  constexpr const char* kWords[] = {"secret", "host", "user", "address", "serial"};
  std::string key = lower_case(value);
  if (const auto known = spellings_.find(key); known != spellings_.end()) {
    key = lower_case(known->second.value);
  }
  auto& numbers = numbers_[what];
  const size_t number = numbers.try_emplace(key, numbers.size() + 1).first->second;
  return fmt::format("{}-{}", kWords[static_cast<int>(what)], number);
}

}  // namespace gpuqual::bundle
