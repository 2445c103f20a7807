// `ctest`, and the hidden commands that its tests run.
#include "runner/ctest/ctest.hpp"

#include <fmt/core.h>

#include <set>

#include "runner/command_line/passed_options.hpp"
#include "runner/command_line/site_options.hpp"
#include "runner/command_line/virtual_options.hpp"
#include "runner/supervisor/options.hpp"

namespace gpuqual::cli {
namespace {

void require_fit_for_ctest(const std::string& name) {
  static const std::set<std::string> kSetForEachTest = {"--level", "--filter",   "--xnack",
                                                        "--out",   "--duration", "--hold"};
  if (kSetForEachTest.contains(name)) {
    throw std::invalid_argument(name + " is not for ctest: each test runs one check once, into " +
                                "DIR/results. Choose among them with ctest -L and -R");
  }
  if (name == "--gpus" || name == "--virtual") {
    throw std::invalid_argument(name + " belongs before the --");
  }
}

// Files get their full names, since tests start in another folder.
Words checked_run_options(const Words& given) {
  const PassedOptions passed(given);
  const CLI::App& run = passed.parsed();
  check_site_options(run);
  Words options;
  for (const CLI::Option* option : run.get_options()) {
    const std::string name = option->get_name();
    for (const std::string& value : option->results()) {
      require_fit_for_ctest(name);
      if (option->get_type_name() == "FILE" && !std::filesystem::exists(value)) {
        throw std::invalid_argument(fmt::format("{}: there is no file {}", name, value));
      }
      const bool is_path = option->get_type_name() == "FILE" || option->get_type_name() == "DIR";
      options.push_back(
          fmt::format("{}={}", name, is_path ? std::filesystem::absolute(value).string() : value));
    }
  }
  return options;
}

Action declare_ctest(CLI::App& command, const Words& words) {
  const auto request = std::make_shared<ctest::Request>();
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
    request->run_options = checked_run_options(words_after_dashes(words).value_or(Words()));
    // Under `gpuqual virtual -- ctest` the tests share the node that they are in.
    if (command.count("--virtual") > 0) request->node_options = with_virtual_option({});
    return ctest::write_folder(*request);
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

const Registration kCtest(
    {.place = 95,
     .name = "ctest",
     .purpose = "Write a folder in which ctest runs the checks: DIR [-- OPTIONS OF RUN...]",
     .examples = {"gpuqual ctest checks && ctest --test-dir checks -j 8 -L quick",
                  "gpuqual ctest checks -- --strict --expect 4xmi250",
                  "gpuqual ctest rehearsal --virtual 2xmi210 --inject slow-hbm:gpu=1"},
     .declare = declare_ctest,
     .takes_program = true});

const Registration kCtestRun({.place = 96,
                              .name = "ctest-run",
                              .purpose = "One test of `gpuqual ctest`",
                              .declare = declare_ctest_run,
                              .takes_program = true,
                              .hidden = true});

const Registration kCtestRank({.place = 97,
                               .name = "ctest-rank",
                               .purpose = "The test `Siblings` of `gpuqual ctest`",
                               .declare = declare_ctest_rank,
                               .hidden = true});

const Registration kCtestRan({.place = 98,
                              .name = "ctest-ran",
                              .purpose = "The test `SomethingRan` of `gpuqual ctest`",
                              .declare = declare_ctest_ran,
                              .hidden = true});

}  // namespace
}  // namespace gpuqual::cli
