// What programs, ROCm's libraries and other tools say of their own failures. Only `diagnose` uses
// these: a program may print one and recover, so they decide no run.
#include "diagnosis/log_patterns.hpp"

namespace gpuqual::diagnosis {
namespace {

constexpr LogPattern says(const FindingKind& kind, std::string_view regex,
                          std::string_view advice = {}) {
  return {.kind = kind, .needs = Needs::kNothing, .regex = regex, .advice = advice};
}

constexpr LogPattern only_with(Clue clue, LogPattern pattern) {
  pattern.only_with = std::optional(clue);
  return pattern;
}

constexpr LogPattern unless(Clue clue, LogPattern pattern) {
  pattern.unless = std::optional(clue);
  return pattern;
}

constexpr LogPattern symptom(LogPattern pattern) {
  pattern.is_symptom = true;
  return pattern;
}

constexpr LogPattern limited_link(std::string_view regex) {
  return {.kind = kind::kPcieDowntrain,
          .needs = Needs::kGpuAddress,
          .regex = regex,
          .severity = Severity::kWarn,
          .advice =
              "The slot may offer no more, and an idle link may have slowed down. Run "
              "`gpuqual run --level health` on the node, which compares both ends. If it "
              "agrees, power-cycle, then reseat the card, its riser and cables."};
}

constexpr std::string_view kForModule =
    "The amdgpu module does not load into this kernel. Install the kernel's extra modules and "
    "headers, look at `dkms status`, and with Secure Boot enrol the module's key. Then reboot.";
constexpr std::string_view kForSmi =
    "Check that `lspci -d 1002:` lists the GPUs, and that amdgpu is loaded. These tools also say "
    "this where amdgpu is built into the kernel and works: `gpuqual info` tells.";
constexpr std::string_view kForLibraryKernels =
    "The library has no kernels for this GPU. Install a build of it, or of PyTorch, that supports "
    "the target that `rocminfo` shows, and unset HSA_OVERRIDE_GFX_VERSION.";
constexpr std::string_view kForLibraryFile =
    "The file may be misplaced, or the library may lack this GPU. Look for it in the folder named, "
    "and unset ROCBLAS_TENSILE_LIBPATH and HIPBLASLT_TENSILE_LIBPATH.";
constexpr std::string_view kForCall =
    "Run the program again with AMD_LOG_LEVEL=3 to see the first call that fails, and check that "
    "the amdgpu driver is one that this ROCm release supports.";
constexpr std::string_view kForSharing =
    "RCCL could not share memory between processes. Give a container `--ipc=host` or a larger "
    "`--shm-size`, and match the driver to the ROCm release. With a kernel's own amdgpu, try "
    "HSA_ENABLE_IPC_MODE_LEGACY=0.";
constexpr std::string_view kForUserDatabase =
    "Set MIOPEN_USER_DB_PATH and MIOPEN_CUSTOM_CACHE_DIR to a folder on a local disk that this "
    "user "
    "may write, and that no other node shares.";
constexpr std::string_view kForSystemDatabase =
    "MIOpen has no ready-made kernels for this GPU, so the first use of each shape is slow. "
    "Install "
    "its kernel package for the target, or keep MIOPEN_CUSTOM_CACHE_DIR from job to job.";
constexpr std::string_view kForIommu =
    "RCCL only reads the kernel's command line. If `dmesg` has `Default domain type: Passthrough`, "
    "or this is a virtual machine, nothing is wrong. Otherwise boot with `iommu=pt`.";
constexpr std::string_view kForXnack =
    "Run the program with HSA_XNACK=1. If `rocminfo` then still shows `xnack-`, boot with "
    "`amdgpu.noretry=0`; Radeon GPUs since Navi 2 have no XNACK.";
constexpr std::string_view kForTestTimeout =
    "A slow test looks the same. Run the test alone under `gpuqual repro --`, which tells whether "
    "it hangs, and under which conditions.";
constexpr std::string_view kForSensors =
    "A GPU that is only asleep shows the same. If `gpuqual run --level health` fails too, give the "
    "kernel log to `gpuqual diagnose`.";

constexpr LogPattern kPastedPatterns[] = {
    // rocminfo, the SMI tools, modprobe and programs.
    unless(Clue::kWorkingGpu, says(kind::kNoGpu, R"(ROCk module is NOT (loaded|live))")),
    says(kind::kNoGpu, R"((Unable to|Failed to|Cannot|Could not) open \W?/dev/kfd)"),
    says(kind::kNoGpu, R"(/dev/kfd\W{1,3}(Permission denied|no such file|Operation not perm))"),
    says(kind::kNoGpu, R"(hsa api call failure at: \S*rocminfo|\bhsa_init failed)"),
    says(kind::kNoGpu, R"(No HIP GPUs are available|no ROCm-capable device is detected)"),
    says(kind::kNoGpu, R"(\bhipErrorNoDevice|HIP_ERROR_NoDevice|No HIP-capable device)"),
    says(kind::kNoGpu, R"(No AMD GPUs specified)"),
    unless(
        Clue::kWorkingGpu,
        says(kind::kNoGpu, R"(amdgpu not found in modules|Unable to detect any GPU dev)", kForSmi)),
    unless(Clue::kWorkingGpu,
           says(kind::kNoGpu, R"((amdgpu|amdkcl|amdttm): (Unknown symbol|disagrees about version))",
                kForModule)),
    says(kind::kNoGpu, R"(could not insert \W{1,3}amdgpu|Module amdgpu not found)", kForModule),
    says(kind::kDriverMismatch, R"(Incompatible kernel and userspace)"),

    // rocBLAS and hipBLASLt.
    says(kind::kNoCodeObject, R"(\bfor GPU arch : ?gfx|(directory|seek) for GPU arch: ?gfx)",
         kForLibraryKernels),
    says(kind::kNoCodeObject, R"(Error: Attempting to use hipBLASLt on an? unsupported arch)",
         kForLibraryKernels),
    says(kind::kNoCodeObject, R"(rocblas_status_arch_mismatch|HIPBLAS_STATUS_ARCH_MISMATCH)",
         kForLibraryKernels),
    symptom(says(kind::kRuntimeError, R"(rocblas(lt)? error: (Cannot read|Could not (load|init)))",
                 kForLibraryFile)),

    // MIOpen.
    says(kind::kKernelCache, R"(Internal error while accessing SQLite database)", kForUserDatabase),
    says(kind::kKernelCache, R"(File is unreadable: \S*\.uf?db)", kForUserDatabase),
    says(kind::kKernelCache, R"(Timeout while waiting for Database: )", kForUserDatabase),
    only_with(Clue::kRocm,
              says(kind::kKernelCache,
                   R"(database is locked|unable to open database file|Cannot open database file|)"
                   R"(write a readonly database|database disk image is malformed)",
                   kForUserDatabase)),
    says(kind::kKernelCache,
         R"((filesystem\S*|filesystem error: [\w ]+|unwritable): [\w -]*\W{1,4}\S*/miopen)",
         kForUserDatabase),
    says(kind::kKernelCache, R"((Missing|Unable to read) system database file)",
         kForSystemDatabase),

    // RCCL, and PyTorch's watchdog over it, whose lines name no vendor.
    unless(Clue::kSettingsWork,
           says(kind::kIommuMode, R"(Missing \W{1,2}iommu=pt\W{1,2} from kernel)", kForIommu)),
    unless(Clue::kSettingsWork, says(kind::kNumaBalancing, R"(NUMA auto balancing enabled)")),
    symptom(says(kind::kRuntimeError, R"(hipIpc(Get|Open)MemHandle failed)", kForSharing)),
    symptom(
        only_with(Clue::kRocm, says(kind::kRuntimeError,
                                    R"(cudaIpc(Get|Open)MemHandle failed|)"
                                    R"(Error while (creating|attaching to) shared memory segment|)"
                                    R"(failed to extend /dev/shm/[nr]ccl)",
                                    kForSharing))),
    unless(Clue::kNvidia, says(kind::kCollectiveTimeout,
                               R"(Watchdog caught collective operation timeout|)"
                               R"(NCCL.s watchdog got stuck|Heartbeat monitor timed out|)"
                               R"(Timeout at NCCL work|NCCL operations have failed or timed out)")),

    // A hipified program keeps CUDA's words.
    only_with(Clue::kRocm,
              says(kind::kOutOfMemory,
                   R"(CUDA (error: )?out of memory|cudaErrorMemoryAllocation|)"
                   R"((cudaMalloc\w* failed|Cuda failure( \d+)?)\W{1,3}out of memory)")),
    says(kind::kOutOfMemory,
         R"((hipMalloc\w* failed|HIP failure( \d+)?)\W{1,3}out of memory|HIP_ERROR_OutOfMemory)"),
    says(kind::kOutOfMemory, R"(failed to allocate ROCm\d+ buffer)"),
    symptom(only_with(Clue::kRocm,
                      says(kind::kNoCodeObject, R"(CUDA error\W.{0,8}(no kernel image is avail|)"
                                                R"(invalid device function))"))),
    only_with(Clue::kRocm, unless(Clue::kWorkingGpu,
                                  says(kind::kNoGpu, R"(No CUDA GPUs are available|)"
                                                     R"(no CUDA-capable device is detected)"))),

    symptom(says(kind::kKernelAbort, R"(aborting with error ?: ?HSA_|inactivated due to async)")),
    symptom(says(kind::kKernelAbort,
                 R"(Device-side assertion .|hipErrorLaunchFailure|hipErrorAssert)")),
    symptom(says(kind::kKernelAbort,
                 R"(\b(HIP|ROCm) error: (unspecified launch failure|device-side assert))")),

    // The OpenMP runtime, and the address sanitizer's.
    says(kind::kXnackRefused, R"(requires XNACK on a system where XNACK is disabled)", kForXnack),
    says(kind::kXnackRefused, R"((Re-run with|Please (enable|set)|requires) \W?HSA_XNACK=1)",
         kForXnack),

    // ctest and pytest-timeout.
    says(kind::kHang, R"(\*\*\*Timeout +\d|\d+ - \S+ \(Timeout\)|Failed: Timeout \(?>\d)",
         kForTestTimeout),

    // The tables of rocm-smi and rocm-bandwidth-test. Later partitions have no sensors.
    unless(Clue::kAsleep,
           says(kind::kNoTelemetry,
                R"(\d,? +N/A +N/A +(\S+, \S+(, 0)? +)?(None|N/A) +(None|N/A) +[\d.]+% +unknown)",
                kForSensors)),
    unless(Clue::kLacksSensors,
           says(kind::kNoTelemetry, R"(Expected integer value from monitor)", kForSensors)),
    says(kind::kNoTelemetry, R"( 511\.0\W{0,2}c )",
         "That temperature is a register of all ones, as from a GPU that no longer answers. Give "
         "the kernel log to `gpuqual diagnose`."),
    only_with(Clue::kCopyValidation, says(kind::kBadCopy, R"(\d +((N/A|PASS) +)*FAIL\b)")),

    // The first errors of a resume, for an excerpt that stops before the driver gives up.
    symptom(only_with(
        Clue::kResuming,
        says(kind::kResumeFailed, R"(SMC is not ready|Failed to (setup smc hw|SetDriverDramAddr)|)"
                                  R"(PSP (create ring|load \w+) failed|RLC autoload\w* time|)"
                                  R"(ring \S+ test failed \(-|K[CG]Q enable failed)"))),

    symptom(says(kind::kSchedulerHang, R"(failed to reg_write_reg_wait)")),

    // At full width, 8 GT/s and more are what an older slot offers.
    limited_link(R"(GT/s (PCIe )?x[1248] link at \S+ \(capable of [\d.]+ Gb/s with [^x]+x16 )"),
    limited_link(R"(GT/s (PCIe )?x[124] link at \S+ \(capable of [\d.]+ Gb/s with [^x]+x8 )"),
    limited_link(R"(limited by (2\.5|5|5\.0) GT/s (PCIe )?x(16|8) link at )"),

    // Any other call that failed.
    symptom(says(kind::kRuntimeError,
                 R"(\b(HIP|ROCm|rocBLAS|rocblaslt|MIOpen) (error|failure)( \d+)?(:| '))",
                 kForCall)),
    symptom(says(kind::kRuntimeError,
                 R"(HIPBLAS_STATUS_(INTERNAL|NOT_|EXEC|ALLOC|INVALID|UNKNOWN)|)"
                 R"(rocblas_status_(internal_error|memory_error|not_implemented)|)"
                 R"(miopenStatus(InternalError|UnknownError|BadParm|AllocFailed|NotImplemented))",
                 kForCall)),
    symptom(
        only_with(Clue::kRocm,
                  says(kind::kRuntimeError,
                       R"(CUDA error: |CUBLAS_STATUS_(INTERNAL|NOT_|EXEC|ALLOC)|WARN Cuda failure|)"
                       R"(nccl(UnhandledCuda|System|Internal)Error)",
                       kForCall))),
};

}  // namespace

std::span<const LogPattern> pasted_patterns() { return kPastedPatterns; }

}  // namespace gpuqual::diagnosis
