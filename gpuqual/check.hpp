// What a check is written with; it brings the other headers of this folder. A check states its
// needs, runs, compares and records:
//
//   GPUQUAL_CHECK(Copy, DeviceToDevice, .purpose = "...", .finding = kind::kBadCopy) {
//     Buffer<uint64_t> to(check.by_budget(kGiB, 4 * kMiB) / 8);
//     check.verify("copy", [&] { ...; return compare_exact(to.download(), expected); });
//   }
//
// GoogleTest's EXPECT and ASSERT macros fail a check as well.
#pragma once

#include <cstdint>
#include <exception>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <type_traits>
#include <utility>
#include <vector>

#include "gpuqual/buffer.hpp"
#include "gpuqual/check_spec.hpp"
#include "gpuqual/comparison.hpp"
#include "gpuqual/hip.hpp"
#include "gpuqual/measurement.hpp"
#include "gpuqual/timing.hpp"

namespace gpuqual {

// These are not installed, and may change with any release.
struct Architecture;
struct CheckOptions;
struct CheckSetup;
struct Gpu;
struct Inventory;
class MonitorLink;
struct Profile;
struct Result;
class Session;
struct Site;

using CheckBody = std::function<void(Check&)>;

struct GpuInfo {
  int index = 0;    // as reports number it
  std::string pci;  // 0000:03:00.0
  std::string sku;  // mi210
  std::string gfx;  // gfx90a; sm_90 on NVIDIA
  int compute_units = 0;
  uint64_t memory_bytes = 0;
};

// What a finding is about. The defaults are the spec's kind and the GPU under test.
struct Attribution {
  Attribution() = default;
  Attribution(const FindingKind& kind, std::optional<std::string> pci = {})
      : kind(&kind), pci(std::move(pci)) {}
  Attribution(std::optional<std::string> pci) : pci(std::move(pci)) {}
  Attribution(const std::string& pci) : pci(pci) {}

  const FindingKind* kind = nullptr;
  std::optional<std::string> pci;
};

class Check {
 public:
  // Thrown to end a check early.
  struct Stop {};

  // The GPU under test; for a check of the node, the first of gpu_infos().
  GpuInfo gpu_info() const;
  // The GPUs that the check may use: all those of the run for Scope::kNode, else one.
  std::vector<GpuInfo> gpu_infos() const;
  // For hipSetDevice(), once the runtime is started.
  int hip_device_of(const GpuInfo& gpu) const;

  // None if the sensor is missing or does not answer.
  std::optional<double> engine_clock_mhz();

  // The mode of this process. None on NVIDIA, and while the runtime is not started.
  std::optional<Xnack> xnack() const;

  // A new seed at each call. The sequence depends on the run's seed and the check's name alone.
  uint64_t next_seed();

  // `small` keeps a rehearsal on a virtual node short.
  template <class T>
  T by_budget(T full, std::type_identity_t<T> small) const {
    return has_full_budget() ? full : small;
  }

  // For Runtime::kLater. Ends the check if the XNACK mode or the GPU's code cannot be had.
  void start_runtime(const std::string& step_name = "start the runtime");

  // Names what happens next, for the report of a hang, and restarts the hang deadline.
  void step(const std::string& name, Seconds planned = {});
  // For a check of the node: a hang or a crash in this step is laid to `gpu`.
  void step_on(const GpuInfo& gpu, const std::string& name);

  // Waits until every other GPU's run of this check has come here too, or has ended.
  void rendezvous();

  // Runs `attempt` as a step. On a mismatch it runs it again, to say whether the error repeats,
  // and describes both. `attempt` must poison its outputs itself.
  std::optional<std::string> find_mismatch(const std::string& what,
                                           const std::function<Comparison()>& attempt);
  // The same, but a mismatch fails the check, which goes on.
  bool verify(const std::string& what, const std::function<Comparison()>& attempt,
              const Attribution& to = {});
  // For an outcome that cannot be had twice.
  bool expect(const std::string& what, const Comparison& comparison, const Attribution& to = {});
  bool expect(bool holds, const std::string& otherwise, const Attribution& to = {});
  void warn_unless(bool holds, const std::string& otherwise, const Attribution& to = {});
  // For a check that has judged by other means, and found nothing.
  void passed() { judged_ = true; }
  // The check goes on after any of these.
  void fail(const std::string& message, const Attribution& to = {}) {
    report(Severity::kFail, message, to);
  }
  void warn(const std::string& message, const Attribution& to = {}) {
    report(Severity::kWarn, message, to);
  }
  void report(Severity severity, const std::string& message, const Attribution& to = {});

  // Only a site's limits apply to it.
  void measure(const std::string& name, double value, const std::string& unit);
  // Also holds it to `limit`, and if it has a ranking the supervisor compares it with its like.
  // With neither, it is a gap in what the check covers.
  void measure(const Measurement& figure, const std::optional<Limit>& limit);
  // For a check that must first find out which GPU is at fault: a breach of `limit` is returned,
  // and not reported.
  std::optional<Breach> measure_and_return_breach(Measurement figure,
                                                  const std::optional<Limit>& limit);
  // Whether the site's floor takes the place of the built-in one.
  bool has_site_floor(const std::string& name) const;

  void note(const std::string& name, const std::string& text);
  // For the report to keep whole, such as the addresses of what is bad.
  void list(const std::string& name, const std::vector<std::string>& items);
  // Both put a part of the check under "Not covered".
  void not_judged(const std::string& part, const std::string& why);
  void not_measured(const std::string& part, const std::string& why);

  // Does not apply to this hardware, or was not asked for.
  [[noreturn]] void skip(const std::string& reason);
  // Applies, but cannot run.
  [[noreturn]] void block(const std::string& reason);

  // For gpuqual's own suites, which examine the node itself. These are no part of the SDK.
  const Gpu& gpu() const;
  const std::vector<Gpu>& gpus() const;
  const Inventory& node() const;
  const CheckSetup& setup() const;
  const CheckOptions& options() const;
  const Site& site() const;
  const std::vector<Profile>& profiles() const;
  Profile profile() const;
  const Architecture& architecture() const;
  MonitorLink& monitor();
  void step_on(const Gpu& gpu, const std::string& name);

 private:
  friend class CheckTest;

  Check(const CheckSpec& spec, Session& session, Result& result);

  // Runs `body` under the spec's needs, and turns whatever happens into the result.
  void run(const CheckBody& body);
  bool has_full_budget() const;
  void prepare();
  void idle_before_body();
  std::vector<Gpu> gpus_in_use() const;
  void confirm_xnack();
  void run_guarded(const CheckBody& body);
  void runtime_failed(const std::exception& error);
  void host_failed(const std::string& cause);
  void distrust_wrong_timestamps(Measurement& figure);
  void send_finding(Severity severity, const std::string& message, const Attribution& to);

  const CheckSpec& spec_;
  Session& session_;
  Result& result_;

  uint64_t seed_;
  uint64_t seeds_drawn_ = 0;
  bool judged_ = false;
  bool is_starting_runtime_ = false;
  bool runtime_is_spoilt_ = false;  // it failed in a way that the next check must not inherit
};

// For a family of checks made in a loop; `name` is Suite.Check. Returns true.
bool register_check(const std::string& name, CheckSpec spec, CheckBody body,
                    const char* file = __builtin_FILE(), int line = __builtin_LINE());

}  // namespace gpuqual

// The arguments after the name initialise a CheckSpec. The body that follows has `Check& check`.
#define GPUQUAL_CHECK(suite, name, ...)                                           \
  static void suite##_##name(::gpuqual::Check& check);                            \
  static const bool suite##_##name##_is_registered =                              \
      ::gpuqual::register_check(#suite "." #name, {__VA_ARGS__}, suite##_##name); \
  static void suite##_##name(::gpuqual::Check& check)
