#include "diagnosis/wrapped_lines.hpp"

#include <re2/re2.h>

#include <algorithm>
#include <utility>

namespace gpuqual::diagnosis {
namespace {

// No window is wider than this, and no message is longer than a few such lines.
constexpr size_t kWidestWrap = 300;
constexpr size_t kLongestJoined = 1000;

// Syslog's lines from programs, for example. A PCI address is no time of day.
bool begins_with_time(std::string_view line) {
  static const RE2 kTimeOfDay(R"((^|[ T\[])\d\d:\d\d:\d\d)", RE2::Latin1);
  return RE2::PartialMatch({line.data(), std::min<size_t>(line.size(), 32)}, kTimeOfDay);
}

void append_rest(std::string& text, std::string_view rest, bool at_space) {
  if (at_space) {
    text.erase(text.find_last_not_of(' ') + 1).push_back(' ');
    rest.remove_prefix(std::min(rest.find_first_not_of("> "), rest.size()));
  }
  text += rest;
}

}  // namespace

bool WrappedLines::add(std::string_view line, const LogLine& parts, uint64_t line_number) {
  const bool continues = !parts.is_stamped && !last_line_.empty() && line.size() <= kWidestWrap &&
                         !parts.gpu && !begins_with_time(line);
  const bool extends = std::exchange(last_was_joined_, continues) && is_stamped_ &&
                       joined_[0].text.size() < kLongestJoined;
  if (!continues) {
    is_stamped_ = parts.is_stamped;
    first_line_number_ = line_number;
  } else {
    if (!extends) {
      is_stamped_ = is_stamped_ && first_line_number_ + 1 == line_number;
      first_line_number_ = line_number - 1;
      for (Joined& one : joined_) one.text = last_line_;
    }
    for (Joined& one : joined_) {
      one.joint = one.text.size();
      append_rest(one.text, line, /*at_space=*/&one == &joined_[1]);
    }
  }
  last_line_ = line.size() <= kWidestWrap ? line : "";
  return continues;
}

}  // namespace gpuqual::diagnosis
