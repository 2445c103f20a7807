// `ctest`, and the hidden commands that its tests run.
#include "runner/ctest/ctest.hpp"

#include <fmt/format.h>

#include "core/model/run_options.hpp"
#include "runner/command_line/run_parser.hpp"
#include "runner/command_line/virtual_options.hpp"

namespace gpuqual::cli {
namespace {

void require_fit_for_ctest(const std::string& name, const RunOption* option) {
  if (name == "--gpus" || name == "--virtual")
    throw std::invalid_argument(name + " belongs before the --");
  if (option == nullptr || (option->uses & kInCtest) != 0) return;
  throw std::invalid_argument(name + " is not for ctest: each test runs one check once, into " +
                              "DIR/results. Choose among them with ctest -L and -R");
}

// Files get their full names, since tests start in another folder.
Words options_for_tests(const PassedOptions& passed) {
  Words options;
  for (const auto& [name, value] : passed.given) {
    const RunOption* option = find_run_option(name);
    require_fit_for_ctest(name, option);
    const bool is_file = option != nullptr && option->value == "FILE";
    options.push_back(
        fmt::format("{}={}", name, is_file ? std::filesystem::absolute(value).string() : value));
  }
  return options;
}

Action declare_ctest(CLI::App& command, const Words& words) {
  const auto request = std::make_shared<ctest::FolderRequest>();
  add_value(command, "DIR", "TEXT", "A new or empty folder, or one that this command made",
            [request](Text text) { request->folder = parse_folder(text); })
      ->required();
  add_value(command, "--gpus", "LIST", "Numbers, ranges or PCI addresses (default: all)",
            [request](Text text) { request->gpus = parse_gpu_list(text); });
  add_value(command, "--time-limit", "TIME", "Of each test (default: 15m)",
            [request](Text text) { request->time_limit = parse_timeout(text); });
  const auto node = std::make_shared<VirtualOptions>(command, words);
  command
      .add_flag("--overlap", request->overlap, "Hold no GPU: each test has its own virtual node")
      ->needs("--virtual");
  return [&command, request, node, words] {
    node->enter_if_asked();
    const PassedOptions passed = parse_passed_options(words_after_dashes(words).value_or(Words()));
    const Site site = read_and_check_site(passed.run);
    request->run_options = options_for_tests(passed);
    // Under `gpuqual virtual -- ctest` the tests share the node that they are in.
    if (command.count("--virtual") > 0) request->node_options = with_virtual_option({});
    return ctest::write_folder(*request, site);
  };
}

Action declare_ctest_run(CLI::App& command, const Words& words) {
  const CLI::Option* folder = command.add_option("DIR")->required()->check(CLI::ExistingDirectory);
  const CLI::Option* name = command.add_option("NAME")->required();
  return [folder, name, words] {
    return ctest::run_test(folder->results()[0], name->results()[0],
                           words_after_dashes(words).value_or(Words()));
  };
}

Action declare_ctest_rank(CLI::App& command, const Words& /*words*/) {
  const CLI::Option* folder = command.add_option("DIR")->required();
  return [folder] { return ctest::rank_results(folder->results()[0]); };
}

Action declare_ctest_ran(CLI::App& command, const Words& /*words*/) {
  const CLI::Option* folder = command.add_option("DIR")->required();
  return [folder] { return ctest::require_something_ran(folder->results()[0]); };
}

}  // namespace

const Command kCtestCommand{
    .name = "ctest",
    .purpose = "Write a folder in which ctest runs the checks: DIR [-- OPTIONS OF RUN...]",
    .examples = {"gpuqual ctest checks && ctest --test-dir checks -j 8 -L quick",
                 "gpuqual ctest checks -- --strict --expect 4xmi250",
                 "gpuqual ctest rehearsal --virtual 2xmi210 --inject slow-hbm:gpu=1"},
    .declare = declare_ctest,
    .takes_program = true};

const Command kCtestRunCommand{.name = "ctest-run",
                               .purpose = "One test of `gpuqual ctest`",
                               .declare = declare_ctest_run,
                               .takes_program = true,
                               .hidden = true};

const Command kCtestRankCommand{.name = "ctest-rank",
                                .purpose = "The test `Siblings` of `gpuqual ctest`",
                                .declare = declare_ctest_rank,
                                .hidden = true};

const Command kCtestRanCommand{.name = "ctest-ran",
                               .purpose = "The test `SomethingRan` of `gpuqual ctest`",
                               .declare = declare_ctest_ran,
                               .hidden = true};

}  // namespace gpuqual::cli
