// Options become words, and those words the same options.
#include "core/model/option_table.hpp"

#include <gmock/gmock.h>

#include "core/base/text.hpp"

namespace gpuqual::test {
namespace {

RunOptions options_from(const std::string& line) {
  RunOptions options;
  const std::vector<std::string> words = split(line, " ");
  for (size_t i = 1; i < words.size(); ++i) {
    const RunOption& option = *find_run_option(words[i]);
    option.take(options, option.value.empty() ? "" : words.at(++i));
  }
  return options;
}

const std::string kEveryOption =
    "run --level soak --duration 7200s --filter Copy --suite /a --suite /b --ctest /c --all-gpus "
    "Ring --gpus 0,2 --xnack on --seed 5 --timeout 90s "
    "--idle 0.00001s --switch level,cap --repeat 3 --burn 1.5s --expect 4xmi250 --config a.toml "
    "--baseline b.toml "
    "--sensors sysfs --ignore-process rdcd,7 --out results "
    "--allow-power-control --allow-oversubscription --strict --hold --quiet --json";

TEST(OptionTable, EveryOptionComesBackAsItWasGiven) {
  for (const RunOption& option : run_option_table())
    EXPECT_THAT(kEveryOption, testing::HasSubstr(option.name));
  EXPECT_EQ(join(run_arguments(options_from(kEveryOption)), " "), kEveryOption);
}

TEST(OptionTable, DefaultsAreLeftOutButNeverTheSeed) {
  EXPECT_EQ(join(run_arguments(options_from("run --timeout 30 --xnack both --seed 0")), " "),
            "run --seed 0");
}

TEST(OptionTable, ARepeatKeepsTheConditionsAndTheDeadline) {
  const RunOptions alone =
      options_to_repeat(options_from(kEveryOption), {"A.B", 2, Xnack::kOff}, 6);
  EXPECT_EQ(join(run_arguments(alone), " "),
            "run --filter A.B --suite /a --suite /b --ctest /c --all-gpus Ring --gpus 2 --xnack "
            "off --seed 6 --timeout 90s --idle 0.00001s --switch level,cap --burn 1.5s "
            "--config a.toml --baseline b.toml --sensors sysfs --ignore-process rdcd,7 "
            "--allow-power-control --allow-oversubscription --strict");
}

}  // namespace

}  // namespace gpuqual::test
