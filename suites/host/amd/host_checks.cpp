// Passive checks: is the host set up for its GPUs?
#include "core/base/text.hpp"
#include "core/node/device_access.hpp"
#include "core/node/driver_version.hpp"
#include "core/node/gpu_users.hpp"
#include "core/node/kfd_topology.hpp"
#include "fixtures/check/check.hpp"
#include "fixtures/hip/device.hpp"
#include "suites/host/amd/host_settings.hpp"

namespace gpuqual {

// A file that is withheld on purpose is Node.GpusPresent's to report.
GPUQUAL_CHECK(Host, DeviceAccess, .purpose = "This user may open /dev/kfd and each render node",
              .level = Level::kHealth, .finding = kind::kDeviceAccess, .scope = Scope::kNode,
              .runtime = Runtime::kNever) {
  const auto expect_access = [&](const std::string& device, std::optional<std::string> pci) {
    const auto problem = why_no_access(device);
    check.expect(!problem || problem->on_purpose, problem ? problem->message : "", std::move(pci));
  };
  expect_access("/dev/kfd", std::nullopt);
  for (const KfdGpu& listed : read_kfd_topology("/sys/class/kfd/kfd/topology/nodes").gpus) {
    expect_access(fmt::format("/dev/dri/renderD{}", listed.gpu.render_minor), listed.gpu.pci);
  }
}

GPUQUAL_CHECK(Host, DriverVersion, .purpose = "The driver is recent enough for the runtime",
              .level = Level::kHealth, .finding = kind::kDriverMismatch, .scope = Scope::kNode,
              .runtime = Runtime::kNever) {
  const auto driver = driver_version(check.node());
  const auto runtime = loaded_hip_version();
  if (!driver) check.skip("the driver's age is unknown: this kernel's number does not tell it");
  if (!runtime) check.skip("the runtime's age is unknown: its library's name does not tell it");
  check.note("driver", fmt::format("{}.{}.{}", (*driver)[0], (*driver)[1], (*driver)[2]));
  check.note("runtime", fmt::format("{}.{}", (*runtime)[0], (*runtime)[1]));
  const auto reason = why_driver_is_too_old(*driver, *runtime);
  check.warn_unless(!reason, reason.value_or(""));
}

GPUQUAL_CHECK(Host, DriverParameters, .purpose = "No amdgpu parameter hides faults or costs speed",
              .level = Level::kHealth, .finding = kind::kDriverParameter, .scope = Scope::kNode,
              .runtime = Runtime::kNever) {
  TextMap parameters = check.node().amdgpu_parameters;
  if (parameters.empty()) check.skip("unknown: /sys/module/amdgpu/parameters cannot be read");
  // On an MI300A the driver sets this to 0 itself: the kernel retires the pages.
  if (check.gpu().shares_host_memory()) parameters.erase("bad_page_threshold");
  const std::vector<std::string> harmful = harmful_parameters(parameters);
  check.warn_unless(harmful.empty(), join(harmful, "; "));
}

GPUQUAL_CHECK(Host, NumaBalancing, .purpose = "The kernel does not move pages by itself",
              .level = Level::kHealth, .finding = kind::kNumaBalancing, .scope = Scope::kNode,
              .runtime = Runtime::kNever) {
  const auto mode = numa_balancing();
  if (!mode) check.skip("unknown: /proc/sys/kernel/numa_balancing cannot be read");
  check.warn_unless(*mode == 0, fmt::format("kernel.numa_balancing is {}", *mode));
}

GPUQUAL_CHECK(Host, Environment, .purpose = "No variable misleads the runtime in other programs",
              .level = Level::kHealth, .finding = kind::kEnvironment, .scope = Scope::kNode,
              .runtime = Runtime::kNever) {
  const auto environment = starting_environment();
  if (!environment) check.skip("unknown: /proc/self/environ cannot be read");
  for (const char* mask : kGpuMasks) {
    if (environment->contains(mask)) check.note(mask, environment->at(mask));
  }
  const std::vector<std::string> mistakes = environment_mistakes(*environment, check.node().gpus);
  check.warn_unless(mistakes.empty(), join(mistakes, "; "));
}

GPUQUAL_CHECK(Host, Iommu, .purpose = "The IOMMU is off, or passes the GPU's accesses through",
              .level = Level::kHealth, .finding = kind::kIommuMode, .runtime = Runtime::kNever) {
  const auto mode = iommu_mode(check.gpu());
  if (!mode) check.skip("unknown: the type of the GPU's IOMMU group cannot be read");
  check.note("iommu", *mode);
  check.warn_unless(*mode == "off" || *mode == "identity",
                    fmt::format("the GPU's IOMMU group has type {}, not identity", *mode));
}

GPUQUAL_CHECK(Host, CodeForGpu, .purpose = "This build has kernels for the GPU",
              .level = Level::kHealth, .finding = kind::kNoCodeObject, .runtime = Runtime::kNever) {
  const auto reason = why_no_code(check.gpu(), built_gpu_targets());
  if (reason && check.setup().run_is_passive) {
    check.skip("this run needs no kernels; for one that does, " + *reason);
  }
  check.warn_unless(!reason, reason.value_or(""));
}

GPUQUAL_CHECK(Host, NoLeakedMemory, .purpose = "No GPU memory is in use without an owner",
              .level = Level::kHealth, .finding = kind::kVramLeak, .runtime = Runtime::kNever) {
  const Gpu& gpu = check.gpu();
  const int64_t allowed = driver_vram_allowance(gpu);
  const OwnerlessVram held =
      await_vram_release([&] { return read_ownerless_vram(gpu, check.node().gpus); }, allowed);
  if (!held.bytes) check.skip(held.why_unknown);
  check.note("in use without an owner", fmt::format("{} MiB", *held.bytes >> 20));
  if (*held.bytes <= allowed) return check.passed();
  check.warn(
      fmt::format(
          "{} MiB are in use with no owner that this run can see; the driver needs at most {} MiB",
          *held.bytes >> 20, allowed >> 20),
      gpu.device_pci());
}

}  // namespace gpuqual
