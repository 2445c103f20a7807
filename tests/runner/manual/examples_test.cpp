// What the manual and --help tell people to type is accepted by this build.
#include <gmock/gmock.h>

#include "core/base/files.hpp"
#include "core/base/text.hpp"
#include "core/judge/site/site.hpp"
#include "core/model/run_options.hpp"
#include "reports/formats.hpp"
#include "runner/supervisor/setup.hpp"
#include "tests/runner/manual/help_text.hpp"

namespace gpuqual::test {
namespace {

std::string manual_page(const std::string& name) {
  return read_text(GPUQUAL_SOURCE_DIR "/" + name).value();
}

Words manual_pages() {
  Words names = {"README.md"};
  for (const auto& entry : std::filesystem::directory_iterator(GPUQUAL_SOURCE_DIR "/docs")) {
    if (entry.path().extension() == ".md")
      names.push_back("docs/" + entry.path().filename().string());
  }
  return names;
}

const std::vector<CheckSpec>& built_checks() {
  static const BuildDescription kBuild = listed_build();
  return kBuild.checks;
}

struct Example {
  Words words;    // after the program's name
  bool is_whole;  // a sentence may name a command without the arguments that it requires

  bool operator<(const Example& other) const {
    return std::tie(words, is_whole) < std::tie(other.words, other.is_whole);
  }
};

void add_examples(const std::string& code, bool is_whole, std::set<Example>& examples) {
  for (const std::string& arguments :
       captures(code, R"((?:^|[ (/])gpuqual ([a-z-](?:'[^']*'|[^'|&>#)\\])*))")) {
    Words words = captures(arguments, R"(('[^']*'|\S+))");
    for (std::string& word : words) std::erase(word, '\'');
    std::erase(words, "...");
    examples.insert({words, is_whole});
  }
}

// From indented or fenced shell code, and from between backticks.
void add_examples_of(const std::string& text, std::set<Example>& examples) {
  bool is_fenced = false;
  for (const std::string& line : split(text, "\n")) {
    if (line.starts_with("```")) is_fenced = line == "```sh";
    if (is_fenced || line.starts_with("    ")) add_examples(line, true, examples);
    if (line.find("gpuqual ") == std::string::npos) continue;
    for (const std::string& code : captures(line, "`([^`]+)`")) add_examples(code, false, examples);
  }
}

std::set<Example> all_examples() {
  std::set<Example> examples;
  for (const std::string& name : manual_pages()) add_examples_of(manual_page(name), examples);
  Words helps = {gpuqual({"--help"}).output};
  for (const std::string& command : commands_in_help()) {
    helps.push_back(gpuqual({command, "--help"}).output);
  }
  for (const std::string& help : helps) {
    for (const std::string& line : split(help.substr(help.find("Examples:")), "\n")) {
      add_examples(line, true, examples);
    }
  }
  return examples;
}

// These throw what is wrong.

void require_success(const Words& words) {
  const Outcome outcome = gpuqual(words);
  if (outcome.code != 0) throw std::invalid_argument(outcome.output);
}

// The parser looks for unknown words last, so one more of them keeps the command from acting.
void require_parsed(Words words, bool is_whole) {
  const std::string stopper = "--do-not-act";
  words.push_back(stopper);
  const std::string complaint = first_line(gpuqual(words).output);
  if (complaint.ends_with("argument was not expected: " + stopper)) return;
  if (is_whole || !complaint.ends_with(" is required")) throw std::invalid_argument(complaint);
  const Words known = captures(gpuqual({words[0], "--help"}).output, "(--[a-z-]+)");
  for (const std::string& word : words) {
    if (word.starts_with("--") && word != stopper && std::ranges::count(known, word) == 0)
      throw std::invalid_argument("unknown option " + word);
  }
}

// The values that a command looks at only once it acts.
void require_known_values(const Words& words) {
  Level level = Level::kStandard;
  std::string filter;
  Words node;
  for (size_t i = 1; i < words.size(); ++i) {
    const std::string& option = words[i - 1];
    if (option == "--level") level = parse_level(words[i]);
    if (option == "--filter") filter = words[i];
    if (option == "--expect") NodeName::parse(words[i], built_in_profiles());
    if (option == "--format") find_format(words[i]);
    if (option == "--virtual") node.insert(node.begin(), {"virtual", words[i]});
    if (option == "--inject" || option == "--driver" || option == "--partition")
      node.insert(node.end(), {option, words[i]});
  }
  const auto names_tests = [](const std::string& word) {
    return word == "--suite" || word == "--ctest";
  };
  if (std::ranges::none_of(words, names_tests)) require_checks(built_checks(), level, filter);
  if (node.empty() || node[0] != "virtual") return;
  node.insert(node.end(), {"--", "true"});
  require_success(node);
}

void require_accepted(const Example& example) {
  const auto dashes = std::find(example.words.begin(), example.words.end(), "--");
  Words own(example.words.begin(), dashes);
  if (!example.is_whole && own == Words{"virtual"}) return;
  if (own.back() == "--help" || own[0] == "--version" || own[0] == "virtual") {
    if (dashes != example.words.end()) own.insert(own.end(), {"--", "true"});
    require_success(own);
    return;
  }
  require_parsed(own, example.is_whole);
  require_known_values(own);
  const bool takes_program = own[0] == "repro" || own[0] == "run" || own[0] == "watch";
  if (dashes == example.words.end() || takes_program) return;
  Words run(dashes, example.words.end());
  run[0] = "run";
  require_parsed(run, example.is_whole);
  require_known_values(run);
}

TEST(Examples, EveryCommandLineIsAccepted) {
  const std::set<Example> examples = all_examples();
  EXPECT_GT(examples.size(), 80U);
  for (const Example& example : examples) {
    EXPECT_NO_THROW(require_accepted(example)) << "gpuqual " << shell_command(example.words);
  }
}

TEST(Examples, AStaleOneIsNoticed) {
  for (const std::string page : {
           "    gpuqual qualify",
           "    gpuqual run --levle quick",
           "    gpuqual run --level long",
           "    gpuqual run --filter 'Copy,Bandwidth.Scale' # a comment",
           "    gpuqual run --level quick --filter Burn",
           "    gpuqual run --expect 4xmi251",
           "    gpuqual info --virtual mi210 --inject slow-hbm:speed=2",
           "    gpuqual baseline results",
           "    gpuqual fleet --nodes n1 --out x -- --drain",
           "    gpuqual list && gpuqual report x --format pdf",
           "```sh\ngpuqual virtual mi210 --inject slow-ram -- bash\n```",
           "See `gpuqual compare --xml`.",
       }) {
    std::set<Example> examples;
    add_examples_of(page, examples);
    EXPECT_THROW(std::ranges::for_each(examples, require_accepted), std::exception) << page;
  }
}

// A page may leave off a suffix, as that of `Softmax.ForwardFp32`.
TEST(Examples, EveryCheckThatAPageNamesExists) {
  std::set<std::string> names;
  for (const std::string& page : manual_pages()) {
    const Words found = captures(manual_page(page), R"(`([A-Z]\w+\.[A-Z*]\w*)`)");
    names.insert(found.begin(), found.end());
  }
  names.erase("Detection.ThePageNamesEveryCheckAndFault");  // a test of gpuqual itself
  EXPECT_GT(names.size(), 100U);
  for (const std::string& name : names) {
    EXPECT_FALSE(select_checks(built_checks(), Level::kStandard, name + "*").empty()) << name;
  }
}

TEST(Examples, TheConfigurationAndTheBaselineLoad) {
  const Words files = captures(manual_page("docs/site.md"), "```toml\n([^`]*)```");
  ASSERT_EQ(files.size(), 2U);
  const Site site{.config = Config::parse({"site.toml", files[0]}),
                  .baseline = Baseline::parse({"baseline.toml", files[1]})};
  EXPECT_NO_THROW(site.require_known_figures(built_checks()));
}

}  // namespace
}  // namespace gpuqual::test
