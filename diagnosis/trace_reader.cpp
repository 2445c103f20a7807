// Reads the GPU's work out of a PyTorch (Kineto) or other Chrome-format trace.
#include "diagnosis/trace_reader.hpp"

#include <fmt/core.h>
#include <re2/re2.h>
#include <strings.h>

#include <algorithm>
#include <charconv>
#include <optional>
#include <unordered_map>

#include "core/base/text.hpp"
#include "diagnosis/json_reader.hpp"

namespace gpuqual::diagnosis {
namespace {

using WideTime = __int128_t;  // 16 digits of microseconds overflow 64 bits of nanoseconds

constexpr size_t kMaxTracks = 1 << 14;
constexpr size_t kMaxNames = 1 << 16;
constexpr WideTime kMaxDuration = (WideTime{1} << 47) - 1;  // 39 hours
constexpr WideTime kMaxStart = WideTime{1} << 61;           // 73 years

// Decimal microseconds, exactly; digits past the nanosecond are rounded.
std::optional<WideTime> parse_nanoseconds(std::string_view text) {
  constexpr int kMaxDigits = 30;
  const bool negative = text.starts_with('-');
  text.remove_prefix(negative ? 1 : 0);
  const std::string_view number = text.substr(0, text.find_first_of("eE"));
  int16_t exponent = 0;
  if (number.size() < text.size()) {
    text.remove_prefix(number.size() + 1);
    text.remove_prefix(text.starts_with('+') ? 1 : 0);
    const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), exponent);
    if (error != std::errc() || end != text.data() + text.size()) return std::nullopt;
  }
  const size_t point = std::min(number.find('.'), number.size());
  int whole_digits = static_cast<int>(point) + exponent + 3;  // still to come
  if (point == 0 || whole_digits > kMaxDigits) return std::nullopt;

  WideTime value = 0;
  for (size_t i = 0; i < number.size(); ++i) {
    if (i == point) continue;
    const int digit = number[i] - '0';
    if (digit < 0 || digit > 9) return std::nullopt;
    if (whole_digits > 0) value = value * 10 + digit;
    if (whole_digits == 0 && digit >= 5) ++value;
    --whole_digits;
  }
  for (; whole_digits > 0; --whole_digits) value *= 10;
  return negative ? -value : value;
}

bool is_any_of(const std::string& category, std::initializer_list<const char*> names) {
  return std::ranges::any_of(
      names, [&](const char* name) { return strcasecmp(category.c_str(), name) == 0; });
}

class TraceReader {
 public:
  explicit TraceReader(Input& input) : input_(input), json_(input) {}

  Trace read() {
    const char first = json_.peek();
    if (first != '{' && first != '[') throw json_.error("there is other text before its JSON");
    bool has_events = false;
    if (first == '[') {
      read_events();
      has_events = has_phases_;
    } else {
      json_.read_object([&](std::string_view key) {
        if (key != "traceEvents") return json_.skip_value();
        read_events();
        has_events = true;
      });
    }
    json_.expect_end();
    if (!has_events) throw input_.error("is JSON, but not a trace: it has no traceEvents");

    for (auto& [id, spans] : trace_.tracks) {
      std::ranges::sort(spans, [](const GpuSpan& a, const GpuSpan& b) {
        return a.start != b.start ? a.start < b.start : a.duration < b.duration;
      });
    }
    return std::move(trace_);
  }

 private:
  void read_events() {
    json_.read_array([&] {
      read_event();
      has_phases_ = has_phases_ || !phase_.empty();
      if (phase_ != "X") return;
      track_.kernels = is_any_of(category_, {"kernel"});
      if (track_.kernels ||
          is_any_of(category_, {"gpu_memcpy", "gpu_memset", "memcpy", "memset"})) {
        keep_event();
      }
    });
  }

  void read_event() {
    const std::pair<std::string_view, std::string*> fields[] = {
        {"ph", &phase_},      {"cat", &category_}, {"name", &name_},   {"pid", &track_.pid},
        {"tid", &track_.tid}, {"ts", &start_},     {"dur", &duration_}};
    for (const auto& field : fields) field.second->clear();
    json_.read_object([&](std::string_view key) {
      const char first = json_.peek();
      for (const auto& [name, value] : fields) {
        if (key == name && first != '{' && first != '[') return json_.read_scalar(*value);
      }
      json_.skip_value();
    });
  }

  void keep_event() {
    const WideTime start = time_of("ts", start_);
    const WideTime duration = time_of("dur", duration_);
    if (trace_.tracks.empty()) origin_ = start;
    if (start - origin_ > kMaxStart || origin_ - start > kMaxStart) {
      throw json_.error("GPU events lie more than 73 years apart");
    }
    if (duration > kMaxDuration || -duration > kMaxDuration) {
      throw json_.error("a GPU event lasts more than 39 hours");
    }
    trace_.tracks[track_].push_back(
        {static_cast<int64_t>(start - origin_), static_cast<int64_t>(duration), name_index()});
    if (trace_.tracks.size() > kMaxTracks) {
      throw json_.error(fmt::format("it has more than {} GPU tracks", kMaxTracks));
    }
  }

  WideTime time_of(std::string_view key, const std::string& text) const {
    if (const auto time = parse_nanoseconds(text)) return *time;
    throw json_.error(
        fmt::format("a GPU event's \"{}\" is '{}', which is not a time", key, printable(text)));
  }

  uint16_t name_index() {
    if (const auto known = indices_.find(name_); known != indices_.end()) return known->second;
    if (trace_.names.size() == kMaxNames) return 0;
    const bool cut = name_.size() >= JsonReader::kKeptBytes;
    trace_.names.push_back(printable(name_) + (cut ? "..." : ""));
    return indices_[name_] = trace_.names.size() - 1;
  }

  Input& input_;
  JsonReader json_;
  Trace trace_{.names = {"(unnamed)"}};
  std::unordered_map<std::string, uint16_t> indices_{{"", 0}};
  WideTime origin_ = 0;
  bool has_phases_ = false;

  // The current event. The strings are reused, as most events are dropped.
  std::string phase_, category_, name_, start_, duration_;
  TrackId track_{};
};

}  // namespace

bool is_json_document(std::string_view first_block) {
  // The log scanner passes over NULs, so a trace with them would pass as a harmless log.
  std::string head(first_block);
  std::erase(head, '\0');
  const auto has = [&](const char* regex) {
    return RE2::PartialMatch(head, RE2(regex, RE2::Latin1));
  };
  // Also behind other text: to be refused as a trace, rather than pass as a harmless log.
  if (has(R"("traceEvents"\s*:\s*\[)")) return true;
  if (!has(R"(\A\s*(\[\s*)?(\{\s*("|\}|\z)|\]\s*\z|\z))")) return false;
  if (has(R"("ph"\s*:)")) return true;
  // journalctl and dmesg can write JSON, and a program's output can start with a line of it.
  return !has(R"re("(MESSAGE|msg|log)"\s*:|\}\s*\n[^\s\]\},])re");
}

Trace read_trace(Input& input) { return TraceReader(input).read(); }

}  // namespace gpuqual::diagnosis
