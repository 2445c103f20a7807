#include "runner/user_tests/workload.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <iterator>
#include <map>
#include <set>
#include <utility>

#include "core/base/spelling.hpp"
#include "core/base/text.hpp"
#include "runner/supervisor/setup.hpp"
#include "runner/user_tests/discovery.hpp"
#include "runner/user_tests/name_filter.hpp"
#include "runner/user_tests/test_environment.hpp"

namespace gpuqual {
namespace {

// Two programs, or two folders of one build, may each have a test of the same name.
class TestCollection {
 public:
  void add(std::vector<UserTest> tests, const std::string& source, bool is_one_of_several) {
    std::map<std::string, std::string> renamed;
    std::set<std::string> own;
    for (UserTest& test : tests) {
      const std::string listed = test.name;
      if (names_.contains(listed) && !own.contains(listed) && is_one_of_several) {
        test.name = std::filesystem::path(source).filename().string() + "/" + listed;
      }
      const std::string stem = test.name;
      for (int copy = 2; !names_.insert(test.name).second; ++copy) {
        test.name = fmt::format("{}#{}", stem, copy);
      }
      if (own.insert(listed).second && test.name != listed) renamed[listed] = test.name;
    }
    tests_.reserve(tests_.size() + tests.size());
    for (UserTest& test : tests) {
      for (std::string& earlier : test.follows) {
        if (renamed.contains(earlier)) earlier = renamed.at(earlier);
      }
      // A fixture belongs to its own build.
      for (auto* fixtures : {&test.sets_up, &test.needs_fixtures, &test.cleans_up}) {
        for (std::string& fixture : *fixtures) fixture = fmt::format("{}\n{}", source, fixture);
      }
      tests_.push_back(std::move(test));
    }
  }

  std::vector<UserTest> take() { return std::move(tests_); }

 private:
  std::set<std::string> names_;
  std::vector<UserTest> tests_;
};

bool is_built_in_program(const std::string& program) {
  std::error_code ignored;
  return std::filesystem::equivalent(program, gpuqual_program("gpuqual-suites"), ignored);
}

// The reports tell checks apart by name alone.
void add_site_program(SiteProgram program, Workload& found) {
  if (is_built_in_program(program.path)) {
    found.built_in.clear();
    return found.programs.push_back(std::move(program));
  }
  for (const CheckSpec& check : program.checks) {
    if (std::ranges::count(found.known_checks, check.name, &CheckSpec::name) > 0) {
      throw std::invalid_argument(fmt::format(
          "--suite: {} has a check {}, and so has gpuqual or another --suite; rename it",
          program.path, check.name));
    }
    found.known_checks.push_back(check);
  }
  found.programs.push_back(std::move(program));
}

// Its value does not tell, since it may be given as the checks' default.
bool is_timeout_given(const RunOptions& options) {
  for (const std::string& word : options.arguments) {
    if (word == "--") break;
    if (word == "--timeout" || word.starts_with("--timeout=")) return true;
  }
  return options.timeout != RunOptions::kDefaultTimeout;
}

Workload discover_workload(const RunOptions& options, const std::vector<CheckSpec>& built_in) {
  const TestSources& sources = options.tests;
  Workload found{.built_in = built_in, .known_checks = built_in};
  TestCollection tests;
  const bool several = sources.suites.size() + sources.ctest_folders.size() > 1;
  if (!sources.command.empty()) tests.add({test_of_command(sources.command)}, "", false);
  for (const std::string& program : sources.suites) {
    SuiteContents contents = discover_suite(program);
    tests.add(std::move(contents.tests), program, several);
    if (!contents.checks.empty()) add_site_program({program, std::move(contents.checks)}, found);
  }
  for (const std::string& folder : sources.ctest_folders) {
    std::vector<UserTest> listed = discover_ctest(folder);
    const auto usual = is_timeout_given(options) ? std::nullopt : time_limit_of_build(folder);
    for (UserTest& test : listed) {
      if (!test.time_limit) test.time_limit = usual;
    }
    tests.add(std::move(listed), folder, several);
  }
  found.tests = tests.take();
  return found;
}

void keep_with_fixtures(std::vector<UserTest>& tests, const NameFilter& filter) {
  std::set<std::string> kept;
  std::set<std::string> fixtures;
  const auto is_needed = [&](const std::string& fixture) { return fixtures.contains(fixture); };
  for (size_t known = SIZE_MAX; std::exchange(known, fixtures.size()) != fixtures.size();) {
    for (const UserTest& test : tests) {
      if (!filter.selects(test.name) && std::ranges::none_of(test.sets_up, is_needed) &&
          std::ranges::none_of(test.cleans_up, is_needed)) {
        continue;
      }
      kept.insert(test.name);
      if (!test.is_disabled)
        fixtures.insert(test.needs_fixtures.begin(), test.needs_fixtures.end());
    }
  }
  std::erase_if(tests, [&](const UserTest& test) { return !kept.contains(test.name); });
}

void require_known_rules(const Site& site, const std::vector<std::string>& tests) {
  if (!site.config) return;
  for (const FigureRule& rule : site.config->figures) {
    const auto is_named = [&](const std::string& name) { return names_check(rule.check, name); };
    if (std::ranges::any_of(tests, is_named)) continue;
    throw std::runtime_error(rule.place + ": " + unknown_name("test", rule.check, tests));
  }
}

void select_within(Workload& workload, const RunOptions& options, const NameFilter& filter) {
  const auto select = [&](std::vector<CheckSpec>& checks, Level level) {
    std::erase_if(checks, [&](const CheckSpec& check) {
      return check.level > level || !filter.selects(check.name);
    });
  };
  // A command that repeats one check names just that, whatever its level.
  const auto is_filter = [&](const UserTest& test) { return test.name == options.filter; };
  const bool names_built_in =
      std::ranges::count(workload.built_in, options.filter, &CheckSpec::name) > 0 &&
      std::ranges::none_of(workload.tests, is_filter);
  select(workload.built_in, names_built_in ? Level::kSoak : options.effective_level());
  // Someone who names a program means its checks, unless --level draws a line.
  for (SiteProgram& program : workload.programs)
    select(program.checks, options.level.value_or(Level::kSoak));
  std::erase_if(workload.programs, [](const SiteProgram& each) { return each.checks.empty(); });
  if (!options.filter.empty()) keep_with_fixtures(workload.tests, filter);
  if (workload.tests.empty() && workload.programs.empty() && !names_built_in) {
    throw std::invalid_argument(
        "--filter and --level leave none of your tests or checks (`gpuqual list` takes the same "
        "--suite and --ctest)");
  }
  std::vector<std::string> selected = texts_of(workload.checks(), &CheckSpec::name);
  for (const UserTest& test : workload.tests) selected.push_back(test.name);
  if (const auto idle = filter.first_unused(selected)) {
    throw std::invalid_argument(fmt::format("--filter: '{}' selects nothing at level {}", *idle,
                                            to_string(options.effective_level())));
  }
}

// Passive checks have no conditions, and a check of a package may hold the power controls itself.
void add_conditioned_phases(std::vector<Phase>& plan, const SiteProgram& program,
                            const std::vector<Gpu>& gpus, const RunOptions& options,
                            const std::vector<Condition>& conditions) {
  for (const Condition& condition : conditions) {
    std::vector<CheckSpec> checks = program.checks;
    std::erase_if(checks, [&](const CheckSpec& check) {
      return (check.is_passive() && condition != conditions.front()) ||
             (condition.switched && check.scope == Scope::kPackage);
    });
    for (Phase& phase : make_plan(checks, gpus, options.modes())) {
      for (Job& job : phase) {
        job.program = program.path;
        if (!job.checks.front().is_passive()) job.condition = condition;
      }
      plan.push_back(std::move(phase));
    }
  }
}

}  // namespace

std::vector<CheckSpec> Workload::checks() const {
  std::vector<CheckSpec> all = built_in;
  for (const SiteProgram& program : programs)
    all.insert(all.end(), program.checks.begin(), program.checks.end());
  return all;
}

Seconds silence_allowed(const RunOptions& options) {
  constexpr Seconds kLimitOfCtestModule = 1500s;
  return is_timeout_given(options) ? options.timeout : kLimitOfCtestModule;
}

CheckSpec spec_of(const UserTest& test) {
  CheckSpec spec;
  spec.name = test.name;
  spec.purpose = shell_command(test.command);
  spec.level = Level::kHealth;
  spec.finding = kind::kTestFailed;
  spec.scope = test.needs_all_gpus ? Scope::kNode : Scope::kGpu;
  spec.only_xnack = own_xnack_mode(test);
  spec.measures = {"*"};
  return spec;
}

Workload choose_workload(const RunOptions& options, const std::vector<CheckSpec>& built_in,
                         const Site& site) {
  if (options.tests.empty()) {
    if (!options.switches.empty() || !options.tests.all_gpus.empty()) {
      throw std::invalid_argument(
          fmt::format("{} is for your own tests: give --suite, --ctest or -- COMMAND",
                      options.switches.empty() ? "--all-gpus" : "--switch"));
    }
    site.require_known_figures(built_in);
    return {.built_in = require_checks(built_in, options.effective_level(), options.filter),
            .known_checks = built_in};
  }
  if (!options.switches.empty() && !options.checks.allow_power_control) {
    throw std::invalid_argument(
        "--switch changes clocks or power caps, so it needs --allow-power-control");
  }
  Workload workload = discover_workload(options, built_in);
  std::vector<std::string> names = texts_of(workload.tests, &UserTest::name);
  std::optional<NameFilter> all_gpus;
  if (!options.tests.all_gpus.empty())
    all_gpus.emplace("--all-gpus", options.tests.all_gpus, names);
  for (UserTest& test : workload.tests) {
    test.needs_all_gpus |= (all_gpus && all_gpus->selects(test.name)) || !own_masks(test).empty();
  }
  if (site.config || site.baseline) {
    std::vector<CheckSpec> known = workload.known_checks;
    std::ranges::transform(workload.tests, std::back_inserter(known), spec_of);
    site.require_known_figures(known);
    if (!names.empty()) require_known_rules(site, names);
  }
  for (const CheckSpec& check : workload.known_checks) names.push_back(check.name);
  select_within(workload, options, NameFilter("--filter", options.filter, names));
  return workload;
}

std::vector<CheckSpec> checks_and_tests_to_repeat(const RunOptions& options,
                                                  const std::vector<CheckSpec>& built_in,
                                                  const Site& site, bool with_built_in) {
  RunOptions widest = options;
  widest.level = options.level.value_or(Level::kSoak);
  Workload workload = choose_workload(widest, built_in, site);
  if (!with_built_in) workload.built_in.clear();
  std::vector<CheckSpec> all = list_of<CheckSpec>(workload.tests, spec_of);
  std::ranges::copy(workload.checks(), std::back_inserter(all));
  return all;
}

std::vector<Phase> plan_checks(const Workload& workload, const std::vector<Gpu>& gpus,
                               const RunOptions& options) {
  std::vector<Phase> plan;
  if (options.idle_gaps.empty()) {
    plan = make_plan(workload.built_in, gpus, options.modes());
  } else {
    // The PowerControl checks are what the built-in ones have in place of --switch.
    std::vector<Condition> gaps = options.conditions();
    gaps.resize(options.idle_gaps.size());
    add_conditioned_phases(plan, {.checks = workload.built_in}, gpus, options, gaps);
  }
  for (const SiteProgram& program : workload.programs)
    add_conditioned_phases(plan, program, gpus, options, options.conditions());
  return plan;
}

}  // namespace gpuqual
