#include "runner/ctest/test_plan.hpp"

#include <fmt/format.h>

namespace gpuqual::ctest {
namespace {

// A provoked error can be logged without an address, and a test beside it would take the blame.
bool needs_node(const CheckSpec& check) {
  return check.scope == Scope::kNode || check.scope == Scope::kTogether || !check.provokes.empty();
}

// ctest has no shared locks, so a package's locks form a grid. XNACK off takes its GPU's row and
// XNACK on its column: tests of one mode pass each other, and the two modes always cross.
void hold(Test& test, const Gpu& gpu, std::optional<Xnack> xnack, const std::vector<Gpu>& gpus) {
  test.gpus_held.push_back(gpu.index);
  for (const Gpu& other : gpus) {
    if (other.package != gpu.package) continue;
    test.locks.insert(fmt::format("gpuqual-{}-{}", xnack == Xnack::kOn ? other.index : gpu.index,
                                  xnack == Xnack::kOff ? other.index : gpu.index));
  }
}

Test unplaced_test(const CheckSpec& check, std::optional<Xnack> xnack) {
  const char* level = to_string(std::min(check.level, Level::kStandard));
  Test test{.name = check.name,
            .labels = {"check", suite_of(check.name), to_string(check.level)},
            .options = {"--filter", check.name, "--level", level},
            .is_passive = check.is_passive()};
  if (xnack) {
    test.labels.push_back(fmt::format("xnack-{}", to_string(*xnack)));
    test.name += "/" + test.labels.back();
    test.options.insert(test.options.end(), {"--xnack", to_string(*xnack)});
  }
  return test;
}

void add_tests(std::vector<Test>& tests, const CheckSpec& check, std::optional<Xnack> xnack,
               const std::vector<Gpu>& gpus) {
  const auto label_of = [](const Gpu& gpu) { return fmt::format("gpu{}", gpu.index); };
  if (needs_node(check) || gpus.empty()) {
    Test& test = tests.emplace_back(unplaced_test(check, xnack));
    test.holds_node = true;
    for (const Gpu& gpu : gpus) {
      hold(test, gpu, xnack, gpus);
      test.labels.push_back(label_of(gpu));
    }
    return;
  }
  for (const Gpu& gpu : gpus) {
    Test& test = tests.emplace_back(unplaced_test(check, xnack));
    if (gpus.size() > 1) test.name += "/" + label_of(gpu);
    test.labels.push_back(label_of(gpu));
    // By address: a GPU that falls off the bus would pass its number on to the next.
    test.options.insert(test.options.end(), {"--gpus", gpu.pci});
    for (const Gpu& other : gpus) {
      const bool shares_power = check.scope == Scope::kPackage && other.package == gpu.package;
      if (other.index == gpu.index || shares_power) hold(test, other, xnack, gpus);
    }
  }
}

}  // namespace

std::vector<Test> plan_tests(const std::vector<CheckSpec>& checks, const std::vector<Gpu>& gpus,
                             bool has_xnack) {
  std::vector<Test> tests;
  for (const CheckSpec& check : checks) {
    if (check.is_passive() || !has_xnack) add_tests(tests, check, std::nullopt, gpus);
  }
  for (const Xnack xnack : {Xnack::kOff, Xnack::kOn}) {
    for (const CheckSpec& check : checks) {
      if (!check.is_passive() && has_xnack) add_tests(tests, check, xnack, gpus);
    }
  }
  return tests;
}

}  // namespace gpuqual::ctest
