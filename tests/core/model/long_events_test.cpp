// Lines of a journal that would cost many times their size to parse and report.
#include <gmock/gmock.h>

#include "core/judge/run.hpp"
#include "tests/support/scratch.hpp"

namespace gpuqual::test {
namespace {

struct LongEvents : testing::Test {
  static std::string times(size_t count, const std::string& piece) {
    std::string text;
    for (size_t i = 0; i < count; ++i) text += piece;
    return text;
  }

  gpuqual::Run read(const std::string& of_start, const std::string& of_result) const {
    folder.write("events.jsonl", R"({"type":"run_started",)" + of_start + "\"schema\":1}\n" +
                                     R"({"type":"result",)" + of_result + "\"status\":\"fail\"}\n");
    return read_run(folder.path());
  }

  Scratch folder;
};

TEST_F(LongEvents, HaveTheirTextsCutInWholeCharactersAndKeepTheRest) {
  for (const auto& [written, meant] :
       {std::pair{"€", "€"}, {R"(\")", "\""}, {R"(\ud83d\udd25)", "\U0001f525"}}) {
    for (const std::string start : {"", "a", "abcdefg"}) {
      const Result result =
          read("", R"("message":")" + start + times(40'000, written) + "\",").results.at(0);
      EXPECT_EQ(result.status, Status::kFail);
      EXPECT_LT(result.message.size(), 66'000);
      EXPECT_TRUE(result.message.ends_with(std::string(meant) + "…")) << written;
    }
  }
}

TEST_F(LongEvents, KeepASiteFileWhole) {
  const std::string text = times(100'000, "# ,");
  EXPECT_TRUE(read(R"("config":{"text": ")" + text + "\"},", "").start.config->text == text);
}

TEST_F(LongEvents, AreRefusedWithTooManyValues) {
  EXPECT_THAT([&] { read("", R"("new":[)" + times(500'000, "0,") + "0],"); },
              testing::ThrowsMessage<std::runtime_error>(
                  testing::HasSubstr("line 2: it has more than the limit of 500000 values")));
}

}  // namespace
}  // namespace gpuqual::test
