#include "suites/slowdowns/amd/new_shapes.hpp"

#include <hip/hiprtc.h>

#include <ctime>
#include <fstream>

#include "core/base/text.hpp"
#include "fixtures/hip/device.hpp"
#include "fixtures/workloads/words.hpp"
#include "kernels/amd/shaped_source.hpp"

namespace gpuqual {
namespace {

constexpr unsigned kShapeColumns = 64;
constexpr int kLoadsPerShape = 3;

HostTime thread_time() {
  timespec cpu{};
  clock_gettime(CLOCK_THREAD_CPUTIME_ID, &cpu);
  int64_t running_ns = 0;
  int64_t queued_ns = 0;
  std::ifstream("/proc/thread-self/schedstat") >> running_ns >> queued_ns;
  return {Clock::now().time_since_epoch(),
          std::chrono::seconds(cpu.tv_sec) + std::chrono::nanoseconds(cpu.tv_nsec),
          std::chrono::nanoseconds(queued_ns)};
}

HostTime time_on_host(const std::function<void()>& work) {
  const HostTime before = thread_time();
  work();
  const HostTime after = thread_time();
  return {after.wall - before.wall, after.computing - before.computing,
          after.queued - before.queued};
}

std::vector<char> compile_transpose(Check& check, unsigned rows) {
  const auto require = [&](hiprtcResult status, const std::string& log = "") {
    if (status == HIPRTC_SUCCESS) return;
    check.block(trimmed(fmt::format("hipRTC gave {} {}", hiprtcGetErrorString(status), log)));
  };
  const std::string source = fmt::format("#define ROWS {}\n#define COLUMNS {}\n{}", rows,
                                         kShapeColumns, kernels::kTransposeSource);
  hiprtcProgram program = nullptr;
  require(hiprtcCreateProgram(&program, source.c_str(), "transpose.hip", 0, nullptr, nullptr));
  const std::unique_ptr<hiprtcProgram, hiprtcResult (*)(hiprtcProgram*)> owner(
      &program, hiprtcDestroyProgram);

  const std::string target = "--gpu-architecture=" + isa_name(hip_properties(check.gpu()));
  const char* options[] = {target.c_str()};
  const hiprtcResult status = hiprtcCompileProgram(program, 1, options);
  size_t bytes = 0;
  require(hiprtcGetProgramLogSize(program, &bytes));
  std::vector<char> log(bytes + 1);
  if (bytes > 0) require(hiprtcGetProgramLog(program, log.data()));
  require(status, log.data());

  require(hiprtcGetCodeSize(program, &bytes));
  std::vector<char> code(bytes);
  require(hiprtcGetCode(program, code.data()));
  return code;
}

// Loads the code anew and launches it twice, keeping the quickest times in `costs`.
Comparison load_and_transpose(const std::vector<char>& code, const WordList& words,
                              ShapeCosts& costs) {
  const unsigned rows = words.size() / kShapeColumns;
  const Buffer<uint32_t> in(words);
  Buffer<uint32_t> out(words.size());
  std::unique_ptr<ihipModule_t, hipError_t (*)(hipModule_t)> owner(nullptr, hipModuleUnload);
  hipFunction_t kernel = nullptr;
  Comparison comparison;
  for (Seconds* quickest : {&costs.load, &costs.warm}) {
    out.poison();
    HIP_CHECK(hipDeviceSynchronize());
    const auto began = Clock::now();
    if (!owner) {
      hipModule_t module = nullptr;
      HIP_CHECK(hipModuleLoadData(&module, code.data()));
      owner.reset(module);
      HIP_CHECK(hipModuleGetFunction(&kernel, module, "transpose"));
    }
    uint32_t* addresses[] = {in.data(), out.data()};
    void* arguments[] = {&addresses[0], &addresses[1]};
    HIP_CHECK(hipModuleLaunchKernel(kernel, rows, 1, 1, kShapeColumns, 1, 1, 0, nullptr, arguments,
                                    nullptr));
    HIP_CHECK(hipDeviceSynchronize());
    *quickest = std::min(*quickest, since(began));
    comparison.merge(compare_exact(
        out.download(), [&](size_t i) { return words[i % rows * kShapeColumns + i / rows]; }));
  }
  return comparison;
}

}  // namespace

ShapeCosts time_new_shapes(Check& check, unsigned shapes) {
  ShapeCosts costs{{Seconds::max()}, Seconds::max(), Seconds::max()};

  for (unsigned shape = 0; shape < shapes; ++shape) {
    const unsigned rows = 16 * (shape + 1) + check.next_seed() % 16;
    check.step(fmt::format("compile a transpose of {} rows", rows));
    std::vector<char> code;
    const HostTime compile = time_on_host([&] { code = compile_transpose(check, rows); });
    if (compile.wall < costs.compile.wall) costs.compile = compile;

    const WordList words = random_words(size_t{rows} * kShapeColumns, check.next_seed());
    for (int load = 0; load < kLoadsPerShape; ++load) {
      check.verify(
          fmt::format("load and run a transpose of {} rows", rows),
          [&] { return load_and_transpose(code, words, costs); }, kind::kWrongResult);
    }
  }

  return costs;
}

std::vector<std::string> slow_parts(const ShapeCosts& costs) {
  constexpr Seconds kLongestLoad = 50ms;
  constexpr double kMostLaunchesPerLoad = 20;
  constexpr Seconds kLongestWait = 5s;
  // The compiler only computes, so it shows how much a busy host stretches everything. A load is
  // brief, and the quickest of several, so it suffers less.
  constexpr double kMostLoadStretch = 5;
  const HostTime& compile = costs.compile;
  const double stretch = 1 + compile.queued / compile.computing;

  std::vector<std::string> parts;
  if (costs.load > std::min(stretch, kMostLoadStretch) * kLongestLoad &&
      costs.load > kMostLaunchesPerLoad * costs.warm) {
    parts.push_back(
        fmt::format("loading a small kernel takes {:.0f} ms at best, and running it {:.2g} ms",
                    1e3 * costs.load.count(), 1e3 * costs.warm.count()));
  }
  if (compile.waiting() > stretch * kLongestWait && compile.waiting() > 10 * compile.computing) {
    parts.push_back(fmt::format("compiling a small kernel computes for {:.1f} s and waits {:.1f} s",
                                compile.computing.count(), compile.waiting().count()));
  }
  return parts;
}

}  // namespace gpuqual
