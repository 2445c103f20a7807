// Models whose shapes keep changing pay for a new kernel again and again.
#include "core/base/text.hpp"
#include "suites/slowdowns/amd/kernel_caches.hpp"
#include "suites/slowdowns/amd/new_shapes.hpp"

namespace gpuqual {

// With comgr's cache off, every shape is new, and nothing is left in the user's home.
GPUQUAL_CHECK(SmallModels, NewShapes,
              .purpose = "Compiling and loading kernels for new shapes, on all GPUs at once",
              .level = Level::kStandard, .finding = kind::kSlowCodeLoad, .scope = Scope::kTogether,
              .environment = {{"AMD_COMGR_CACHE", "0"}},
              .measures = {"compile", "compile CPU time", "load", "warm", "cold over warm"},
              .units = {{"*", "ms"}, {"cold over warm", "x"}}, .seconds = 2) {
  check.rendezvous();
  const ShapeCosts costs = time_new_shapes(check, check.by_budget(3, 1));
  check.measure("compile", 1e3 * costs.compile.wall.count(), "ms");
  check.measure("compile CPU time", 1e3 * costs.compile.computing.count(), "ms");
  check.measure("load", 1e3 * costs.load.count(), "ms");
  check.measure("warm", 1e3 * costs.warm.count(), "ms");
  check.measure("cold over warm", (costs.compile.wall + costs.load) / costs.warm, "x");
  const std::vector<std::string> slow = slow_parts(costs);
  check.warn_unless(slow.empty(), join(slow, "; "));
}

GPUQUAL_CHECK(SmallModels, KernelCache, .purpose = "This user's compiled kernels can be kept",
              .level = Level::kStandard, .finding = kind::kKernelCache, .scope = Scope::kNode,
              .runtime = Runtime::kNever) {
  const TextMap environment = cache_environment();
  check.warn_unless(!miopen_cache_is_disabled(environment),
                    "MIOPEN_DISABLE_CACHE is set, so every job compiles its kernels again");
  for (const KernelCache& cache : kernel_caches(environment)) {
    check.note(cache.name, cache.folder);
    if (const auto reason = why_unusable(cache.folder)) {
      check.warn(fmt::format("{} would go to {} ({}): {}", cache.name, cache.folder.string(),
                             cache.variable, *reason));
    }
  }
}

}  // namespace gpuqual
