// gpuqual-suites: the checks as a GoogleTest program, under the supervisor or alone.
#include <fmt/core.h>
#include <getopt.h>
#include <gtest/gtest.h>

#include "core/base/json.hpp"
#include "core/base/text.hpp"
#include "core/judge/run.hpp"
#include "core/judge/site/site.hpp"
#include "core/model/option_table.hpp"
#include "fixtures/check/registry.hpp"

namespace gpuqual {
namespace {

struct SuitesFlags {
  RunOptions run{.checks = {.seed = fresh_seed()}};
  bool has_parent = false;
  bool describe = false;
};

// Those of `gpuqual run` that apply to one process, and one of its own.
std::vector<RunOption> suites_options() {
  std::vector<RunOption> options = run_option_table();
  std::erase_if(options, [](const RunOption& option) { return (option.uses & kInSuites) == 0; });
  const auto take_budget = [](RunOptions& run, const std::string& text) {
    run.checks.budget = Json(text);
  };
  options.push_back({"--budget", "full|small",
                     "Sizes and repeats (default: GPUQUAL_BUDGET, else full)", kInSuites,
                     take_budget});
  return options;
}

void print_suites_usage() {
  fmt::print(
      "\nFlags of gpuqual-suites. Run alone, it has no watchdog and writes no report; see `gpuqual "
      "run`.\n"
      "Checks of one GPU take the first. Unless --xnack is on or off, HSA_XNACK decides.\n");
  for (const RunOption& option : suites_options()) {
    fmt::print("  {:<26}{}\n",
               option.value.empty() ? option.name : option.name + '=' + option.value,
               option.purpose);
  }
}

SuitesFlags parse_flags(int argc, char** argv) {
  const std::vector<RunOption> options = suites_options();
  enum : int { kFromTable, kParent, kDescribe };
  std::vector<option> known;
  known.reserve(options.size());
  for (const RunOption& each : options)
    known.push_back({each.name.c_str() + 2, each.value.empty() ? no_argument : required_argument});
  known.insert(known.end(), {{kSetupFlag + 2, no_argument, nullptr, kParent},
                             {"describe", no_argument, nullptr, kDescribe},
                             {}});

  SuitesFlags flags;
  if (const char* budget = getenv("GPUQUAL_BUDGET")) options.back().take(flags.run, budget);
  for (int found = 0, index = 0;
       (found = getopt_long(argc, argv, "", known.data(), &index)) != -1;) {
    if (found == '?') throw std::invalid_argument("see --help");
    if (found == kFromTable) options[index].take(flags.run, optarg != nullptr ? optarg : "");
    flags.has_parent |= found == kParent;
    flags.describe |= found == kDescribe;
  }
  if (optind < argc) throw std::invalid_argument(fmt::format("unexpected '{}'", argv[optind]));
  return flags;
}

std::vector<CheckSpec> registered_specs() {
  std::vector<CheckSpec> specs;
  for (const RegisteredCheck& check : registered_checks()) specs.push_back(check.spec);
  return specs;
}

int describe_build() {
  fmt::print("{}\n", dump(BuildDescription{built_gpu_targets(), registered_specs()}));
  return 0;
}

// What the supervisor would have done.
CheckSetup setup_to_run_alone(RunOptions options, MonitorLink& monitor) {
  const Site site = load_site(options);
  site.require_known_figures(registered_specs());
  return {options.checks, monitor.inventory(site.profiles()), site.config_file(),
          site.baseline_file()};
}

CheckSetup setup_from_parent(LineStream& channel) {
  die_with_parent();
  const std::optional<std::string> line = channel.read_line(1h);
  if (!line) throw std::invalid_argument(std::string(kSetupFlag) + " is for gpuqual's own use");
  return Json::parse(*line);
}

int run_suites(int argc, char** argv) {
  const bool wants_help = std::any_of(
      argv, argv + argc, [](std::string_view word) { return word == "--help" || word == "-h"; });
  testing::InitGoogleTest(&argc, argv);
  if (wants_help) {
    print_suites_usage();
    return 0;
  }

  const SuitesFlags flags = parse_flags(argc, argv);
  if (flags.describe) return describe_build();
  std::optional<LineStream> parent;
  std::optional<MonitorLink> monitor;
  std::optional<Session> session;
  register_with_gtest([&]() -> Session& { return *session; });
  if (GTEST_FLAG_GET(list_tests)) return RUN_ALL_TESTS();

  const CheckSetup setup = flags.has_parent
                               ? setup_from_parent(parent.emplace(kChannelFd, kLongestEvent))
                               : setup_to_run_alone(flags.run, monitor.emplace());
  if (setup.node.why_no_gpus) {
    fmt::print(stderr, "gpuqual-suites: no GPU to test: {}\n", *setup.node.why_no_gpus);
    return exit_code(Verdict::kFail);
  }
  if (parent) monitor.emplace(*parent);
  session.emplace(setup, *monitor, parent && !setup.is_sacrificial ? &*parent : nullptr);
  setvbuf(stdout, nullptr, _IOLBF, 0);
  fmt::print("GPU {} at {}, seed {}\n", session->gpus()[0].index, session->gpus()[0].pci,
             setup.options.seed);
  const bool gtest_failed = RUN_ALL_TESTS() != 0;
  const int code = exit_code_of_checks();
  return code == 0 && gtest_failed ? exit_code(Verdict::kFail) : code;
}

}  // namespace
}  // namespace gpuqual

int main(int argc, char** argv) try {
  return gpuqual::run_suites(argc, argv);
} catch (const std::exception& error) {
  fmt::print(stderr, "gpuqual-suites: {}\n", gpuqual::printable(error.what()));
  return gpuqual::kExitBadInput;
}
