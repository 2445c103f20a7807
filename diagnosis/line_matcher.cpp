// Tries every log pattern and clue on a line in one pass.
#include "diagnosis/line_matcher.hpp"

#include <re2/re2.h>
#include <re2/set.h>

#include <algorithm>
#include <deque>
#include <stdexcept>

namespace gpuqual::diagnosis {
namespace {

RE2::Options regex_options() {
  RE2::Options options;
  options.set_encoding(RE2::Options::EncodingLatin1);  // so that any byte is a character
  options.set_case_sensitive(false);
  options.set_max_mem(32 << 20);
  return options;
}

re2::StringPiece piece(std::string_view text) { return {text.data(), text.size()}; }

// The clues, and then the patterns.
const RE2::Set& all_rows() {
  static const RE2::Set rows = [] {
    RE2::Set set(regex_options(), RE2::UNANCHORED);
    const auto add = [&](std::string_view regex) {
      std::string error;
      if (set.Add(piece(regex), &error) < 0) throw std::logic_error("bad log pattern: " + error);
    };
    for (const LogClue& clue : log_clues()) add(clue.regex);
    for (const LogPattern& pattern : log_patterns()) add(pattern.regex);
    if (!set.Compile()) throw std::logic_error("the log patterns are too large");
    return set;
  }();
  return rows;
}

void match_rows(std::string_view message, std::vector<int>& rows) {
  RE2::Set::ErrorInfo error{};
  rows.clear();
  if (!all_rows().Match(piece(message), &rows, &error) && error.kind != RE2::Set::kNoError) {
    throw std::runtime_error("a log line could not be read");
  }
  std::sort(rows.begin(), rows.end());
}

}  // namespace

const std::vector<int>& LineMatcher::rows_matching(std::string_view message) {
  constexpr size_t kLongestKept = 512;
  if (message.size() > kLongestKept) {
    match_rows(message, long_rows_);
    return long_rows_;
  }
  Matched& slot = recent_[std::hash<std::string_view>()(message) % recent_.size()];
  if (slot.message != message) {
    match_rows(message, slot.rows);
    slot.message = message;
  }
  return slot.rows;
}

bool LineMatcher::match(const LogLine& line) {
  clues_ = line.gpu ? Clues{Clue::kDriver, Clue::kGpu} : Clues();
  patterns_.clear();
  const auto clues = log_clues();
  const auto patterns = log_patterns();
  for (const size_t row : rows_matching(line.message)) {
    if (row < clues.size()) {
      clues_.add(clues[row].clue);
      continue;
    }
    const LogPattern& pattern = patterns[row - clues.size()];
    if (pattern.is_for_pastes && !with_pasted_patterns_) continue;
    if (pattern.needs == Needs::kDriver && !has(Clue::kDriver)) continue;
    const auto same_kind = [&](const LogPattern* other) { return &other->kind == &pattern.kind; };
    if (std::ranges::none_of(patterns_, same_kind)) patterns_.push_back(&pattern);
  }
  constexpr Clues kAboutDevices = {
      Clue::kDriver,   Clue::kGpu,         Clue::kGpuBridge,         Clue::kBridgeBuses,
      Clue::kIncident, Clue::kRecordOfGpu, Clue::kRecordOfGpuBridge, Clue::kRecordUncorrected};
  return clues_.has_any(kAboutDevices) || !patterns_.empty();
}

std::pair<size_t, size_t> match_span(const LogPattern& pattern, std::string_view line) {
  static const std::deque<RE2> regexes = [] {
    std::deque<RE2> all;
    for (const LogPattern& each : log_patterns()) {
      all.emplace_back(piece(each.regex), regex_options());
    }
    return all;
  }();
  const RE2& regex = regexes[&pattern - log_patterns().data()];
  re2::StringPiece found;
  const bool matched = regex.Match(piece(line), 0, line.size(), RE2::UNANCHORED, &found, 1);
  const size_t start = matched ? found.data() - line.data() : 0;
  return {start, start + found.size()};
}

}  // namespace gpuqual::diagnosis
