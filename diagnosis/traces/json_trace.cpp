// Reads the GPU's work out of a PyTorch (Kineto) or other Chrome-format trace.
#include <fmt/format.h>
#include <re2/re2.h>
#include <strings.h>

#include <algorithm>
#include <charconv>
#include <optional>

#include "core/base/text.hpp"
#include "diagnosis/traces/readers.hpp"

namespace gpuqual::diagnosis {
namespace {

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

  Trace read() try {
    const char first = json_.peek();
    if (first != '{' && first != '[') throw json_.error("there is other text before its JSON");
    if (first == '[') {
      read_events();
      has_events_ = has_phases_;
    } else {
      json_.read_object([&](std::string_view key) { read_part(key); });
    }
    json_.expect_end();
    if (!has_events_) throw input_.error("is JSON, but not a trace: it has no traceEvents");
    Trace trace = trace_.finish();
    trace.is_of_other_vendor = names_other_vendor_ && !names_rocm_;
    return trace;
  } catch (const BadTrace& problem) {
    throw json_.error(problem.what());
  }

 private:
  void read_part(std::string_view key) {
    if (key == "traceEvents" || key == "rocprofiler-sdk-tool") {
      has_events_ = true;
      return key == "traceEvents" ? read_events() : read_rocprofv3_processes(json_, trace_);
    }
    if (key == "deviceProperties" && json_.peek() == '[') {
      return json_.read_array([&] { read_device(); });
    }
    names_rocm_ = names_rocm_ || key.starts_with("hip_") || key.starts_with("roc");
    names_other_vendor_ = names_other_vendor_ || key == "cupti_version";
    json_.skip_value();
  }

  void read_device() {
    static const RE2 kOtherVendor("NVIDIA|Tesla|GeForce|Quadro|Intel|^[AHV]100", RE2::Latin1);
    name_.clear();
    read_fields({{"name", &name_}});
    names_other_vendor_ = names_other_vendor_ || RE2::PartialMatch(name_, kOtherVendor);
  }

  void read_fields(std::initializer_list<std::pair<std::string_view, std::string*>> fields) {
    if (json_.peek() != '{') return json_.skip_value();
    json_.read_object([&](std::string_view key) {
      const char first = json_.peek();
      for (const auto& [name, value] : fields) {
        if (key == name && first != '{' && first != '[') return json_.read_scalar(*value);
      }
      json_.skip_value();
    });
  }

  // rocprof v1 gives no category, and rounds "ts" and "dur" to microseconds.
  void read_rocprof_v1_arguments() {
    v1_ = {};
    read_fields({{"BeginNs", &v1_.begin},
                 {"EndNs", &v1_.end},
                 {"dev-id", &v1_.gpu},
                 {"gpu-id", &v1_.gpu},
                 {"queue-id", &v1_.queue},
                 {"stream-id", &v1_.stream},
                 {"pid", &v1_.process}});
  }

  void keep_rocprof_v1_event() {
    const WideTime start = whole_nanoseconds("BeginNs", v1_.begin);
    trace_.add(
        {v1_.gpu, queue_label(v1_.process, v1_.queue, v1_.stream), is_rocprof_v1_kernel(name_)},
        start, whole_nanoseconds("EndNs", v1_.end) - start, name_);
  }

  void read_events() {
    json_.read_array([&] {
      read_event();
      has_phases_ = has_phases_ || !phase_.empty();
      if (phase_ != "X") return;
      if (category_.empty() && !v1_.gpu.empty()) return keep_rocprof_v1_event();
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
    v1_.gpu.clear();
    json_.read_object([&](std::string_view key) {
      if (category_.empty() && key == "args") return read_rocprof_v1_arguments();
      const char first = json_.peek();
      for (const auto& [name, value] : fields) {
        if (key == name && first != '{' && first != '[') return json_.read_scalar(*value);
      }
      json_.skip_value();
    });
  }

  void keep_event() {
    const WideTime start = time_of("ts", start_);
    trace_.add(track_, start, time_of("dur", duration_), name_);
  }

  WideTime time_of(std::string_view key, const std::string& text) const {
    if (const auto time = parse_nanoseconds(text)) return *time;
    throw json_.error(
        fmt::format("a GPU event's \"{}\" is '{}', which is not a time", key, printable(text)));
  }

  Input& input_;
  JsonReader json_;
  TraceBuilder trace_;
  bool has_events_ = false;
  bool names_rocm_ = false;
  bool names_other_vendor_ = false;
  bool has_phases_ = false;

  // The current event. The strings are reused, as most events are dropped.
  std::string phase_, category_, name_, start_, duration_;
  TrackId track_{};
  struct {
    std::string begin, end, gpu, queue, stream, process;
  } v1_;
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
  if (has(R"re("(traceEvents|rocprofiler-sdk-tool)"\s*:\s*\[)re")) return true;
  if (!has(R"(\A\s*(\[\s*)?(\{\s*("|\}|\z)|\]\s*\z|\z))")) return false;
  if (has(R"("ph"\s*:)")) return true;
  // journalctl and dmesg can write JSON, and a program's output can start with a line of it.
  return !has(R"re("(MESSAGE|msg|log)"\s*:|\}\s*\n[^\s\]\},])re");
}

Trace read_json_trace(Input& input) { return TraceReader(input).read(); }

}  // namespace gpuqual::diagnosis
