// The command on profiler traces.
#include <fmt/format.h>
#include <gmock/gmock.h>

#include <algorithm>
#include <cstdlib>
#include <random>

#include "diagnosis/input.hpp"
#include "tests/diagnosis/support.hpp"
#include "tests/support/field_data.hpp"

namespace gpuqual::diagnosis {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

std::string event(std::string_view ts, std::string_view dur, std::string_view name = "k",
                  int tid = 0, int pid = 0, std::string_view category = "kernel") {
  return fmt::format(R"({{"ph":"X","cat":"{}","name":"{}","pid":{},"tid":{},"ts":{},"dur":{}}})",
                     category, name, pid, tid, ts, dur);
}

std::string trace_of(const std::vector<std::string>& events) {
  std::string list;
  for (const std::string& each : events) list += (list.empty() ? "" : ",\n") + each;
  return R"({"schemaVersion":1,"traceEvents":[)" + list + "]}";
}

// Kernels, overlaps and the worst overlap.
std::string figures(const Diagnosis& result) {
  return fmt::format("{} {} {}", result.at("/trace/kernels"), result.at("/trace/overlaps"),
                     result.at("/trace/worst_overlap_ns"));
}
std::string figures(const std::string& trace) { return figures(diagnose_bytes(trace)); }

TEST(FieldTraces, GiveTheFiguresOfDecimalArithmetic) {
  SKIP_WITHOUT_FIELD_DATA();
  const auto check = [&](const char* name, const char* wanted, int status) {
    const Diagnosis result =
        diagnose_path(fmt::format("{}/traces/{}.json.gz", test::field_data().string(), name));
    EXPECT_EQ(figures(result), wanted) << name;
    EXPECT_EQ(result.status, status) << name;
  };
  check("mi210-clean", "562 0 0", 0);
  check("mi300x-clean", "60 0 0", 0);
  check("vllm-one-overlap", "413 1 112", 1);
}

TEST(Trace, KeepsNanosecondsBesideSixteenDigits) {
  const std::string first = event("9999999999999990.001", "1.002", "early");
  EXPECT_EQ(figures(trace_of({first, event("9999999999999991.003", "1")})), "2 0 0");
  const Diagnosis result = diagnose_bytes(trace_of({event("9999999999999991.002", "1"), first}));
  EXPECT_EQ(figures(result), "2 1 1");
  ASSERT_THAT(labels(result.findings()), ElementsAre("timestamp-overlap"));
  EXPECT_THAT(result.findings()[0].message, HasSubstr("k starts before the end of early"));
}

TEST(Trace, ReadsEverySpellingOfATime) {
  for (const char* duration : {"12.5", "12.500", "1.25e1", "1250E-2", "0.125e+2", "\"12.5\"",
                               "12.4999999999", "12.5004"}) {
    EXPECT_EQ(figures(trace_of({event("-2", duration), event("10", "1")})), "2 1 500") << duration;
  }
}

TEST(Trace, ComparesOnlyKernelsOfOneTrack) {
  EXPECT_EQ(figures(trace_of({event("0", "9", "k", 0, 0, "Kernel"), event("1", "9", "k", 1, 0),
                              event("2", "9", "k", 0, 1), event("3", "9", "c", 0, 0, "gpu_memcpy"),
                              event("4", "9", "op", 0, 0, "cpu_op"),
                              R"({"ph":"i","cat":"kernel","pid":0,"tid":0,"ts":5})"})),
            "3 0 0");
}

TEST(Trace, ReportsAKernelThatEndsBeforeItStarts) {
  EXPECT_THAT(labels(diagnose_bytes(trace_of({event("5", "-0.02")})).findings()),
              ElementsAre("timestamp-reversed"));
}

TEST(Trace, AGpuIsIdleWhenNoStreamWorks) {
  const Diagnosis result = diagnose_bytes(
      trace_of({event("100", "10", "a"), event("102", "3", "inside", 1), event("112", "8", "b", 1),
                event("120", "5", "copy", 2, 0, "gpu_memcpy"), event("133", "7", "c"),
                event("0", "1000", "other GPU", 0, 1)}));
  EXPECT_EQ(result.at("/trace/gpus/0"),
            R"({"pid":"0","kernels":4,"span_ns":40000,"idle_ns":10000,"idle_share":0.25,)"
            R"("longest_gaps":[{"start_ns":25000,"duration_ns":8000,"after":"copy","before":"c"},)"
            R"({"start_ns":10000,"duration_ns":2000,"after":"a","before":"b"}]})");
  EXPECT_EQ(result.status, 0);
}

TEST(Trace, AcceptsWhatProfilersWrite) {
  const std::string odd =
      "{\"args\":{\"ts\":NaN,\"cat\":[{}],\"text\":\"\\\"]}\xff\t\\\\\"},\"dur\":2,\"ts\":0,"
      "\"tid\":\"0\",\"pid\":0,\"cat\":\"kern\\u0065l\",\"ph\":\"X\",\"name\":\"\\u001b[2J\"}";
  const std::string events = "[" + odd + ",\r\n" + event("1", "1") + ",]";
  for (const std::string& trace : {events, "\ufeff {\"traceEvents\": " + events + "}\n"}) {
    EXPECT_EQ(figures(trace), "2 1 1000");
    EXPECT_EQ(diagnose_bytes(trace, false).output.find('\x1b'), std::string::npos);
  }
}

TEST(Trace, DecodesEscapesInNames) {
  const std::string trace = trace_of({event("0", "1", R"(\u00b5\ud83d\udd25\/)"), event("2", "1")});
  EXPECT_EQ(diagnose_bytes(trace).at("/trace/gpus/0/longest_gaps/0/after"),
            "\"\u00b5\U0001f525/\"");
}

TEST(Trace, ReadsAnEventAcrossTwoBlocks) {
  const std::string split_event = event("10.001", "2", "a\\u0062");
  const std::string start = "[" + event("11", "1") + ",";
  for (size_t cut = 1; cut < split_event.size(); cut += 5) {
    std::string trace = start;
    trace.resize(Input::kBlockBytes - cut, ' ');
    EXPECT_EQ(figures(trace + split_event + "]"), "2 1 1001") << cut;
  }
}

TEST(Trace, SaysWhenItHasNoKernels) {
  const Diagnosis result = diagnose_bytes(trace_of({}), false);
  EXPECT_THAT(result.output, HasSubstr("no GPU kernels"));
  EXPECT_EQ(result.status, 3);
}

TEST(Trace, CutAnywhereIsRefused) {
  const std::string trace = trace_of({event("1.5", "2", "a\\u0062"), event("4", "1")});
  for (size_t size = 1; size < trace.size(); ++size) {
    EXPECT_THAT(diagnose_bytes(trace.substr(0, size)).error, HasSubstr("is truncated")) << size;
  }
}

TEST(Trace, UnusableJsonIsRefusedWithItsCause) {
  std::vector<std::string> many_tracks;
  for (int tid = 0; tid <= 16384; ++tid) many_tracks.push_back(event("0", "1", "k", tid));
  const std::pair<std::string, std::string> cases[] = {
      {R"({"verdict": "pass"})", "no traceEvents"},
      {R"([{"a": 1}])", "no traceEvents"},
      {R"({"traceEvents": 7})", "at byte 16, '[' was expected"},
      {"```json\n" + trace_of({}), "other text before its JSON"},
      {trace_of({}) + trace_of({}), "more after its end"},
      {trace_of({event("null", "1")}), "\"ts\" is 'null'"},
      {trace_of({event("1e999", "1")}), "not a time"},
      {trace_of({event("1", "1e12")}), "more than 39 hours"},
      {trace_of({event("1", "1"), event("1e17", "1")}), "more than 73 years"},
      {trace_of(many_tracks), "more than 16384 GPU tracks"},
      {R"({"args":)" + std::string(5000, '['), "deeper than 1000 levels"},
  };
  for (const auto& [bytes, cause] : cases) {
    EXPECT_THAT(diagnose_bytes(bytes).error, HasSubstr(cause));
  }
}

TEST(Trace, ShuffledKernelsGiveThePlantedOverlaps) {
  const auto microseconds = [](int64_t ns) {
    return fmt::format("{}.{:03}", ns / 1000, ns % 1000);
  };
  std::mt19937_64 random(3);
  for (int round = 0; round < 20; ++round) {
    std::vector<std::string> events;
    int overlaps = 0;
    int64_t worst = 0;
    int64_t end = static_cast<int64_t>(random() >> 2);
    for (int i = 0; i < 100; ++i) {
      const int64_t overlap = i == 0 ? 0 : static_cast<int64_t>(random() % 400) - 300;
      const int64_t duration = 100 + static_cast<int64_t>(random() % 5000);
      overlaps += overlap > 0 ? 1 : 0;
      worst = std::max(worst, overlap);
      events.push_back(event(microseconds(end - overlap), microseconds(duration)));
      end += duration - overlap;
    }
    std::shuffle(events.begin(), events.end(), random);
    EXPECT_EQ(figures(trace_of(events)), fmt::format("100 {} {}", overlaps, worst));
  }
}

}  // namespace
}  // namespace gpuqual::diagnosis
