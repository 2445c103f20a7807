// The three files that ctest reads.
#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "core/base/child.hpp"
#include "core/base/files.hpp"
#include "core/base/json.hpp"
#include "core/base/text.hpp"
#include "reports/formats.hpp"
#include "runner/ctest/ctest.hpp"
#include "runner/ctest/test_plan.hpp"
#include "runner/ctest/test_record.hpp"
#include "runner/supervisor/setup.hpp"

namespace gpuqual::ctest {
namespace {

using Arguments = std::vector<std::string>;

constexpr const char* kEntryFile = "CTestTestfile.cmake";
constexpr const char* kResourceFile = "resources.json";
constexpr const char* kSignature = "# Written by gpuqual ctest.";

// The list is made anew for each ctest run. A stored one would pass a node without testing the
// GPUs, partitions or checks that it has gained since.
constexpr const char* kEntryText = R"({signature}
set(gpuqual_folder {folder})
execute_process(COMMAND {program} ctest "${{gpuqual_folder}}" {options}
                RESULT_VARIABLE gpuqual_status OUTPUT_QUIET)
if(NOT gpuqual_status EQUAL 0)
  message(FATAL_ERROR "The checks could not be listed by " {program} ": ${{gpuqual_status}}")
endif()
include("${{gpuqual_folder}}/{list}")
if(NOT CTEST_RESOURCE_SPEC_FILE)
  set(CTEST_RESOURCE_SPEC_FILE "${{gpuqual_folder}}/{resources}")
endif()
)";

std::string cmake_word(const std::string& text) {
  std::string word = "\"";
  for (const char letter : text) {
    if (letter == '"' || letter == '\\' || letter == '$') word += '\\';
    word += letter;
  }
  return word + '"';
}

std::string cmake_words(Arguments words) {
  for (std::string& word : words) word = cmake_word(word);
  return join(words, " ");
}

void append_words(Arguments& words, const Arguments& more) {
  words.insert(words.end(), more.begin(), more.end());
}

// An unchanged file is not written, so a user who may not write to the folder can list it.
void update_file(const std::filesystem::path& file, const std::string& text) {
  if (read_text(file) != trimmed(text)) write_whole(file, [&](std::ostream& out) { out << text; });
}

void claim_folder(const std::filesystem::path& folder) {
  create_folder(folder);
  if (!std::filesystem::is_empty(folder) &&
      !read_text(folder / kEntryFile).value_or("").starts_with(kSignature)) {
    throw std::invalid_argument(
        fmt::format("{} holds other files; name a new or empty folder", folder.string()));
  }
}

// A GPU that has been lost keeps its tests, which then fail.
std::vector<Gpu> gpus_to_test(const Inventory& node, const Arguments& names) {
  std::vector<Gpu> gpus = choose_gpus(node, names);
  for (const AbsentGpu& gpu : node.absent) {
    const auto names_it = [&](const std::string& name) {
      return name == std::to_string(gpu.index) || lower_case(name) == gpu.pci;
    };
    if (!gpu.withheld && gpu.address() && (names.empty() || std::ranges::any_of(names, names_it))) {
      gpus.push_back({.index = gpu.index, .pci = gpu.pci, .package = gpu.pci});
    }
  }
  std::ranges::sort(gpus, {}, &Gpu::index);
  return gpus;
}

// ctest hands out any resource of a type, so each GPU is a type: a test must get its own GPU.
std::string resource_type(int gpu) { return fmt::format("gpu_{}", gpu); }

std::string resources_text(const std::vector<Gpu>& gpus) {
  Json types = Json::object();
  for (const Gpu& gpu : gpus) {
    types[resource_type(gpu.index)].push_back({{"id", std::to_string(gpu.index)}, {"slots", 1}});
  }
  const Json file{{"version", {{"major", 1}, {"minor", 0}}}, {"local", Json::array({types})}};
  return dump(file, 2) + '\n';
}

std::string entry_text(const FolderRequest& request) {
  Arguments options = {"--time-limit", fmt::format("{:.3f}s", request.time_limit.count())};
  if (!request.gpus.empty()) append_words(options, {"--gpus", join(request.gpus, ",")});
  if (request.overlap) options.emplace_back("--overlap");
  append_words(options, request.node_options);
  options.emplace_back("--");
  append_words(options, request.run_options);
  return fmt::format(kEntryText, fmt::arg("signature", kSignature),
                     fmt::arg("folder", cmake_word(std::filesystem::canonical(request.folder))),
                     fmt::arg("program", cmake_word(gpuqual_program("gpuqual"))),
                     fmt::arg("options", cmake_words(options)), fmt::arg("list", kTestList),
                     fmt::arg("resources", kResourceFile));
}

// The locks say all that the resources do, for a ctest that ignores the resource file.
Arguments exclusion_properties(const Test& test) {
  Arguments properties;
  if (test.holds_node) properties = {"RUN_SERIAL", "ON"};
  if (test.gpus_held.empty()) return properties;
  Arguments slots;
  slots.reserve(test.gpus_held.size());
  for (const int gpu : test.gpus_held) slots.push_back(resource_type(gpu) + ":1");
  append_words(properties, {"RESOURCE_GROUPS", join(slots, ","), "RESOURCE_LOCK",
                            join({test.locks.begin(), test.locks.end()}, ";")});
  return properties;
}

class TestList {
 public:
  TestList(const FolderRequest& request, const RunStarted& start)
      : request_(request),
        folder_(std::filesystem::canonical(request.folder)),
        prefix_(start.virtual_node ? "rehearsal/" : ""),
        text_(fmt::format("{} For {} on {}.\n"
                          "string(RANDOM LENGTH 16 gpuqual_start)\n"
                          "set(ENV{{{}}} ${{gpuqual_start}})\n",
                          kSignature, start.virtual_node.value_or("the GPUs"),
                          printable(start.host), kStartVariable)) {}

  void add_check(const Test& test) {
    std::string result_name = test.name;
    std::replace(result_name.begin(), result_name.end(), '/', '-');
    Arguments command = {"ctest-run", folder_, result_name, "--"};
    append_words(command, test.options);
    if (test.holds_node && !request_.gpus.empty()) {
      append_words(command, {"--gpus", join(request_.gpus, ",")});
    }
    append_words(command, request_.run_options);
    append_words(command, request_.node_options);
    // `Siblings` may put work on a GPU, which a choice of passive tests must not.
    Arguments properties = {"LABELS", join(test.labels, ";"), "FIXTURES_REQUIRED",
                            test.is_passive ? "something-ran" : "something-ran;gpuqual"};
    if (!request_.overlap) append_words(properties, exclusion_properties(test));
    add(test.name, command, properties);
    ++checks_;
  }

  // As the clean-ups of fixtures, these two follow whichever tests are chosen.
  void add_something_ran() {
    add("SomethingRan", {"ctest-ran", folder_},
        {"LABELS", "check", "FIXTURES_CLEANUP", "something-ran"});
  }

  void add_ranking() {
    Arguments properties = {"LABELS", "siblings", "FIXTURES_CLEANUP", "gpuqual"};
    // This test may replace results, which `SomethingRan` reads.
    append_words(properties, {"DEPENDS", prefix_ + "SomethingRan"});
    if (!request_.overlap) append_words(properties, {"RUN_SERIAL", "ON"});
    // The ranking may run any of the tests again.
    add("Siblings", {"ctest-rank", folder_}, properties, checks_);
  }

  const std::string& text() const { return text_; }

 private:
  void add(const std::string& name, const Arguments& command, const Arguments& properties,
           int runs = 1) {
    text_ += fmt::format(
        "add_test({0} {1} {2})\n"
        "set_tests_properties({0} PROPERTIES {3} TIMEOUT {4:.0f} SKIP_RETURN_CODE {5})\n",
        cmake_word(prefix_ + name), program_, cmake_words(command), cmake_words(properties),
        std::ceil(runs * request_.time_limit.count()), kExitSkipped);
  }

  const FolderRequest& request_;
  std::string program_ = cmake_word(gpuqual_program("gpuqual"));
  std::string folder_;
  std::string prefix_;
  std::string text_;
  int checks_ = 0;
};

}  // namespace

int write_folder(const FolderRequest& request, const Site& site) {
  MonitorLink monitor;
  const BuildDescription build = describe_build();
  const Inventory node = inventory_or_reason(monitor, site);
  const std::vector<Gpu> gpus = gpus_to_test(node, request.gpus);
  const bool has_xnack = Gpu{.gfx = build.gpu_targets.at(0)}.is_amd();
  const std::vector<Test> tests = plan_tests(build.checks, gpus, has_xnack);
  const RunStarted start = describe_start({}, site);

  claim_folder(request.folder);
  TestList list(request, start);
  for (const Test& test : tests) list.add_check(test);
  list.add_something_ran();
  if (gpus.size() > 1) list.add_ranking();
  update_file(request.folder / kEntryFile, entry_text(request));
  update_file(request.folder / kResourceFile, resources_text(gpus));
  update_file(request.folder / kTestList, list.text());

  std::string text = start.virtual_node ? rehearsal_notice(*start.virtual_node) + '\n' : "";
  for (const AbsentGpu& gpu : node.absent) text += gpu.describe() + '\n';
  for (const Gpu& gpu : node.unsupported) text += describe_unsupported(gpu) + '\n';
  if (node.why_no_gpus && !node.has_only_unsupported())
    text += fmt::format("No GPU, so they will fail: {}\n", *node.why_no_gpus);
  fmt::print("{} on {}: ctest --test-dir {} -j {}\n{}", counted(tests.size(), "test"),
             counted(gpus.size(), "GPU"), shell_command({request.folder}),
             std::max<size_t>(gpus.size(), 1), printable(text));
  return 0;
}

}  // namespace gpuqual::ctest
