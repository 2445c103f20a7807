// What report.html shows, and how large it gets.
#include <fmt/format.h>

#include <sstream>

#include "reports/html/markup.hpp"
#include "tests/reports/stories.hpp"

namespace gpuqual::test {
namespace {

constexpr size_t kLargestPage = 5'000'000;

TEST(Markup, EscapesTextAndAttributes) {
  EXPECT_EQ(html::tag("a", {{"title", "\"'"}}, {"<b>&", html::tag("br")}).markup(),
            "<a title=\"&#34;&#39;\">&#60;b&#62;&#38;<br></a>");
}

TEST(Markup, BreaksALongWordBetweenCharacters) {
  const std::string word(39, 'x');
  EXPECT_EQ(html::prose("a\n" + word + "éé").markup(), "a<br>" + word + "é<wbr>é");
}

TEST(Page, BeginsWithTheVerdictTheAdviceAndTheCommand) {
  Result hang{{"Copy.Pinned", 1, Xnack::kOn}, Status::kHang, "no progress", 30};
  hang.repeat = "gpuqual run --gpus 1";
  hang.evidence = Evidence{.threads = {{7, "main", "D", "kfd_wait"}}};
  Story story(2);
  story.check(60, hang).at(90, Finding{"hang", Severity::kFail, pci_of_gpu(1), hang.message,
                                       "Reboot.", Category::kHealth, hang});
  const std::string seen = read_html(story.finish(100).written("html"));
  const std::string top = seen.substr(0, seen.find("An empty cell"));
  EXPECT_THAT(top, HasSubstr("✗ FAILhang at 0000:04:00.0Keep this node out of service"));
  EXPECT_THAT(top, HasSubstr("hang on GPU 1 (0000:04:00.0)"));
  EXPECT_THAT(top, HasSubstr("Next|Reboot.|Repeat|gpuqual run --gpus 1|"));
  EXPECT_THAT(seen, HasSubstr("hang at 1:30"));
  EXPECT_THAT(seen, HasSubstr("waiting in kfd_wait"));
}

TEST(Page, MatrixShowsEachCasesWorstRoundWithoutColour) {
  Story story(2);
  for (const char* check : {"Copy.A", "Copy.B", "Copy.C"}) {
    for (const int gpu : {0, 1}) {
      story.check(0, {{check, gpu, Xnack::kOff}}).check(0, {{check, gpu, Xnack::kOn}});
    }
  }
  story.check(1, {{"Copy.B", 1, Xnack::kOff}, Status::kCrash})
      .check(2, {{"Copy.B", 1, Xnack::kOff}})
      .check(2, {{"Ras.Clean", 1}, Status::kWarn})
      .check(2, {{"Peer.Kernel", std::nullopt, Xnack::kOn}, Status::kBlocked});
  EXPECT_THAT(read_html(story.written("html")),
              HasSubstr("Check|GPU 0|GPU 1|XNACK|off|on|off|on|Copy A, C|✓|✓|✓|✓|Copy B|✓|✓|C|✓|"
                        "Peer Kernel|? node, XNACK on|Ras Clean|||!|"));
}

TEST(Page, HoldsAFigureAgainstItsLimitAndItsSiblings) {
  Story story(3);
  for (const auto& [gpu, gbs] : {std::pair{0, 1300.0}, {1, 650.0}, {2, 1310.0}}) {
    Result result{{"Bandwidth.Dot", gpu, Xnack::kOn}};
    result.measurements = {{"bandwidth", gbs, "GB/s", 1200, "published"},
                           {"wait", 1.0 + gpu, "ms"}};
    result.measurements.back().ceiling = 9;
    if (gbs < 1200) result.measurements.front().status = Status::kFail;
    story.check(0, result);
  }
  const std::string seen = read_html(story.written("html"));
  EXPECT_THAT(seen, HasSubstr("bandwidth|on|✗ 650 GB/s|GPU 1|1300|-50%|≥ 1200 [1]|"));
  EXPECT_THAT(seen, HasSubstr("wait|on|3 ms|GPU 2|2|+50%| ≤ 9|"));
  EXPECT_THAT(seen, HasSubstr("[1] published"));
}

TEST(Page, ShowsLinksByTheirEnds) {
  Result peers{{"Peer.Kernel", std::nullopt, Xnack::kOff}, Status::kFail};
  peers.measurements = {
      {.name = "a", .value = 9, .floor = 30, .status = Status::kFail, .link = Link{0, 1}},
      {.name = "b", .value = 38, .floor = 30, .link = Link{1, 0}},
      {.name = "c", .value = 70, .link = Link{0, 1, true}},
      {.name = "d", .value = 37, .link = Link{1}}};
  EXPECT_THAT(read_html(Story(2).check(0, peers).written("html")),
              HasSubstr("GPU 0||✗ 9 ⇄ 70|no figure|GPU 1|38 ⇄ 70||37|"));
}

TEST(Page, BreaksACurveWhereNothingWasRead) {
  const auto pieces_drawn = [](int second_begins) {
    Story story(1);
    for (int i = 0; i < 8; ++i) {
      story.at(0.25 * i, Sample{0, 0, {{"power_w", 40}}});
      story.at(second_begins + 0.25 * i, Sample{0, 0, {{"power_w", 40}}});
    }
    return count_of(story.written("html"), " zM") + 1;
  };
  EXPECT_EQ(pieces_drawn(2), 1);
  EXPECT_EQ(pieces_drawn(9), 2);
}

// A day, made as it is replayed: each GPU runs 100 checks in both modes, `rounds` times.
struct Soak {
  static constexpr double kDay = 86400;
  int gpus = 0;
  int rounds = 0;
  int samples = 0;  // of each GPU
  std::function<void(Result&, int round)> spoil;

  void play_round(int round, const EventVisitor& visit) const {
    const double length = kDay / rounds / 200;
    for (int slot = 0; slot < 200; ++slot) {
      for (int gpu = 0; gpu < gpus; ++gpu) {
        Result result{{fmt::format("Suite{}.Check{}", slot % 25, slot % 100), gpu,
                       static_cast<Xnack>(slot / 100)},
                      Status::kPass,
                      "",
                      length};
        result.measurements = {{"rate", 1000.0 + 7 * gpu, "GB/s", 900, "published"}};
        spoil(result, round);
        visit({(200 * round + slot + 1) * length, result});
      }
    }
  }

  void play(const EventVisitor& visit) const {
    Story(gpus, {.level = Level::kSoak}).replay()(visit);
    for (int round = 0; round < rounds; ++round) play_round(round, visit);
    std::mt19937 random(1);
    const auto noise = [&](int least, int span) { return 1.0 * least + random() % span; };
    for (int i = 0; i < samples * gpus; ++i) {
      Sample sample{i % gpus,
                    0,
                    {{"sclk_mhz", noise(500, 1200)},
                     {"mclk_mhz", noise(400, 1200)},
                     {"power_w", noise(40, 260)},
                     {"temperature_c", noise(30, 50)},
                     {"memory_temperature_c", noise(30, 50)},
                     {"power_throttle", noise(0, 2)}},
                    static_cast<SleepState>(random() % 4)};
      if (i == samples * gpus / 3) sample.sensors["temperature_c"] = 109;
      visit({kDay * i / (samples * gpus), sample});
    }
    visit({kDay, RunFinished()});
  }

  std::string page() const {
    const Replay replay = [this](const EventVisitor& visit) { play(visit); };
    const gpuqual::Run run = run_from(replay);
    std::ostringstream text;
    write_html({run, replay}, text);
    testing::Test::RecordProperty("bytes", static_cast<int>(text.str().size()));
    return text.str();
  }
};

TEST(PageOfASoak, KeepsItsOnePeakAndEveryHang) {
  const auto hang_each_round = [](Result& result, int /*round*/) {
    if (result.check == "Suite0.Check0" && result.xnack == Xnack::kOff)
      result.status = Status::kHang;
  };
  const std::string page = Soak{1, 24, 20000, hang_each_round}.page();
  const std::string seen = read_html(page);
  EXPECT_THAT(seen, HasSubstr("chip 30–109 °C"));
  std::vector<std::string> times = {"18 s"};
  for (int hour = 1; hour < 24; ++hour) times.push_back(fmt::format("{}:00:18", hour));
  EXPECT_THAT(seen, HasSubstr("hang at " + join(times) + " (of 24 rounds)"));
  EXPECT_EQ(count_of(page, ">" + std::string(24, 'H') + "<"), 2);  // the overview and the chart
}

TEST(PageOfASoak, IsWholeAndSmallWith64Gpus) {
  const auto one_hang = [](Result& result, int round) {
    if (result.gpu == 63 && result.check == "Suite7.Check7" && round == 1)
      result.status = Status::kHang;
  };
  const std::string page = Soak{64, 2, 400, one_hang}.page();
  EXPECT_LT(page.size(), kLargestPage);
  EXPECT_EQ(count_of(page, "This page leaves out"), 0);
  EXPECT_EQ(count_of(page, "The sensors of GPU"), 64);
  EXPECT_LT(page.find("The sensors of GPU 63"), page.find("The sensors of GPU 0"));
}

TEST(PageOfASoak, StaysSmallWhenEverythingGoesWrongAtLength) {
  std::mt19937 random(2);
  const auto ruin = [&](Result& result, int /*round*/) {
    result.status = static_cast<Status>(2 + random() % 5);
    result.message = std::string(300, '<');
    result.repeat = std::string(300, '&');
    result.evidence = Evidence{.runtime_messages = {std::string(500, '>')}};
  };
  const std::string page = Soak{64, 1, 400, ruin}.page();
  EXPECT_LT(page.size(), kLargestPage);
  EXPECT_GT(count_of(page, "more cases: see report.json"), 0);
}

}  // namespace
}  // namespace gpuqual::test
