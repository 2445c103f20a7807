// gpuqual-suites: the checks as a GoogleTest program, under the supervisor or alone.
#include <fmt/core.h>
#include <getopt.h>
#include <gtest/gtest.h>

#include "core/base/json.hpp"
#include "core/base/text.hpp"
#include "core/judge/run.hpp"
#include "core/judge/site/site.hpp"
#include "fixtures/check/gtest_bridge.hpp"
#include "fixtures/check/registry.hpp"

namespace gpuqual {
namespace {

constexpr const char* kSuitesUsage = R"(
Flags of gpuqual-suites. Run alone, it has no watchdog and writes no report; see `gpuqual run`.
  --gpus=LIST               numbers or PCI addresses; checks of one GPU take the first (default: all)
  --xnack=on|off            (default: as HSA_XNACK says)
  --seed=N                  (default: a fresh one)
  --budget=full|small       sizes and repeats (default: GPUQUAL_BUDGET, else full)
  --config=FILE  --baseline=FILE  --idle=SECONDS  --burn=SECONDS
  --allow-power-control  --allow-oversubscription      as for `gpuqual run`
)";

struct SuitesFlags {
  CheckOptions options;
  bool supervised = false;
  bool describe = false;
};

// The flags are read as the supervisor's JSON would be, so that one set of rules holds for both.
Json flag_value(const std::string& name, const char* text) {
  if (text == nullptr) return true;
  if (name == "gpus") return split(text, ", ");
  if (name != "seed" && !name.ends_with("_seconds")) return text;
  Json number = Json::parse(text, nullptr, /*allow_exceptions=*/false);
  if (number.is_number_unsigned() || (name != "seed" && number.is_number() && number >= 0))
    return number;
  throw std::invalid_argument(fmt::format("'{}' is not a valid {}", text, name));
}

SuitesFlags parse_flags(int argc, char** argv) {
  constexpr option kFlags[] = {{"gpus", required_argument},
                               {"xnack", required_argument},
                               {"seed", required_argument},
                               {"budget", required_argument},
                               {"idle", required_argument},
                               {"burn", required_argument},
                               {"config", required_argument},
                               {"baseline", required_argument},
                               {"allow-power-control"},
                               {"allow-oversubscription"},
                               {"supervised", required_argument},
                               {"describe"},
                               {}};
  Json values{{"seed", fresh_seed()}};
  if (const char* budget = getenv("GPUQUAL_BUDGET")) values["budget"] = budget;
  for (int found = 0, index = 0; (found = getopt_long(argc, argv, "", kFlags, &index)) != -1;) {
    if (found != 0) throw std::invalid_argument("see --help");
    std::string name = kFlags[index].name;
    std::replace(name.begin(), name.end(), '-', '_');
    if (name == "idle" || name == "burn") name += "_seconds";
    values[name] = flag_value(name, optarg);
  }
  if (optind < argc) throw std::invalid_argument(fmt::format("unexpected '{}'", argv[optind]));

  const bool supervised = values.contains("supervised");
  const bool describe = values.contains("describe");
  if (supervised) values = Json::parse(values["supervised"].get<std::string>());
  return {values.get<CheckOptions>(), supervised, describe};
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
void prepare_to_run_alone(CheckOptions& options) {
  if (options.burn_seconds) require_burn_length(*options.burn_seconds);
  adopt_site(options);
  site().require_known_figures(registered_specs());
}

int run_suites(int argc, char** argv) {
  const auto has_flag = [&](std::string_view prefix) {
    return std::any_of(argv, argv + argc,
                       [&](std::string_view word) { return word.starts_with(prefix); });
  };
  // A death test runs this program again, and that copy must not speak for the check.
  const bool in_death_test = has_flag("--gtest_internal_run_death_test");
  const bool wants_help = has_flag("--help") || has_flag("-h");
  GTEST_FLAG_SET(death_test_style, "threadsafe");  // a forked HIP process cannot use the GPU
  testing::InitGoogleTest(&argc, argv);
  if (wants_help) return fputs(kSuitesUsage, stdout) < 0 ? kExitBadInput : 0;

  SuitesFlags flags = parse_flags(argc, argv);
  if (flags.describe) return describe_build();
  std::optional<LineStream> supervisor;
  std::optional<Session> session;
  register_with_gtest([&]() -> Session& { return *session; });
  if (GTEST_FLAG_GET(list_tests)) return RUN_ALL_TESTS();

  if (!flags.supervised && !in_death_test) prepare_to_run_alone(flags.options);
  if (flags.supervised) die_with_parent();
  if (flags.supervised && !in_death_test) supervisor.emplace(kChannelFd);
  session.emplace(flags.options, supervisor ? &*supervisor : nullptr);
  if (const auto& reason = session->node().why_no_gpus) {
    fmt::print(stderr, "gpuqual-suites: no GPU to test: {}\n", *reason);
    return exit_code(Verdict::kFail);
  }
  setvbuf(stdout, nullptr, _IOLBF, 0);
  fmt::print("GPU {} at {}, seed {}\n", session->gpus()[0].index, session->gpus()[0].pci,
             flags.options.seed);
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
