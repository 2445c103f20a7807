#include "diagnosis/log_clues.hpp"

namespace gpuqual::diagnosis {
namespace {

constexpr LogClue kLogClues[] = {
    {Clue::kDriver, R"(amdgpu|amdkfd|\bkfd|\[ ?powerplay)"},

    {Clue::kGpu, R"(amdgpu [0-9a-f]+:[0-9a-f]{2}:|amdgpu: probe of |Initialized amdgpu \d)"},
    {Clue::kGpu, R"(\[1002:[0-9a-f]{4}\] type 00 class 0x(03|12))"},
    {Clue::kGpu, R"(device \[1002:[67][0-9a-f]{3}\] error status)"},
    {Clue::kGpuBridge, R"(device \[1002:(14[7-9a-f][0-9a-f]|150[01])\] error status)"},
    {Clue::kBridgeBuses, R"(PCI bridge to \[bus )"},
    {Clue::kRecordOfGpu, R"(vendor_id: 0x1002, device_id: 0x[67])"},
    {Clue::kRecordOfGpuBridge, R"(vendor_id: 0x1002, device_id: 0x(14[7-9a-f]|150[01]))"},
    {Clue::kRecordUncorrected, R"(\[Hardware Error\]: +Error \d+, type: (fatal|recoverable))"},

    {Clue::kIncident, R"(GPU reset begin|GPU reset\(|page fault \(src_id)"},
    {Clue::kIncident, R"(Fatal error during GPU init|ip_(init|resume) failed)"},

    {Clue::kHostDriver, R"(\bgim \w+( libgv)?: \[)"},

    {Clue::kStuckTask,
     R"(task \S+( \S+)? blocked for more than \d|soft lockup - CPU|hard LOCKUP on)"},
    {Clue::kStuckTask, R"(self-detected stall on CPU)"},
    {Clue::kOops,
     R"(\bBUG: (unable to handle|kernel NULL|KASAN|KFENCE|scheduling while|Bad page))"},
    {Clue::kOops, R"(\bOops: |kernel BUG at |Unable to handle kernel |Kernel panic - )"},
    {Clue::kOops,
     R"((general protection fault|divide error|invalid opcode)(, probably|: \d{4} \[))"},
    {Clue::kKernelWarning, R"(WARNING: (CPU: \d+ PID: \d+ at |\S+:\d+ at )|UBSAN: \S+ in )"},
    {Clue::kFrame, R"(\+0x[0-9a-f]+/0x[0-9a-f])"},
    {Clue::kDriverFrame, R"(/0x[0-9a-f]+ \[(amdgpu|amdkfd|amdttm|amd[_-]sched)[] ])"},
    // Where the driver is built in, frames name no module.
    {Clue::kDriverFrame, R"(\b(amdgpu|kfd|kgd2kfd|svm_range|svm_migrate)_[\w.]+\+0x)"},
    {Clue::kStaleFrame, R"((^| )\? [\w.]+\+0x)"},
    {Clue::kDisplayCode, R"(/display/(dc|amdgpu_dm|dmub|modules)/)"},
    {Clue::kResetFrame,
     R"(amdgpu_(device_gpu_recover|device_pre_asic_reset|do_asic_reset)[\w.]*\+0x)"},
    {Clue::kEndOfTrace,
     R"(</TASK>|\[ end trace |\[ cut here \]|Sending NMI from|Showing all locks)"},

    {Clue::kRocm,
     R"((\b|_|lib)(rocm|rccl|miopen|rocblas|hip)|\bgfx\d|HSA_|Radeon|Instinct|\bMI[23]\d\d)"},
    {Clue::kNvidia,
     R"(NVIDIA|NVRM|\+cuda ?\d|\+cu\d\d|cudaDriverVersion|lib(cudart|cublas|cudnn))"},
    {Clue::kWorkingGpu,
     R"(Name: +gfx\d|Initialized amdgpu \d|added device 1002:|found [1-9]\d* ROCm dev)"},
    {Clue::kSettingsWork, R"(Default domain type: Passthrough|Out of bounds values : 0 OK)"},
    {Clue::kAsleep, R"(in a low-power state|runtime_status\W+suspended|^suspended$)"},
    {Clue::kLacksSensors, R"(in a low-power state|runtime_status\W+suspended|^suspended$)"},
    {Clue::kLacksSensors, R"(\b[CDQT]PX, [1-9])"},
    {Clue::kCopyValidation, R"(Data Path Validation)"},
    {Clue::kResuming, R"((PSP|SMU) is resuming)"},
    {Clue::kRuntimePm, R"(Using \w+ for runtime pm|exit BACO|amdgpu_pmops_runtime_|D3cold to D0)"},

    {Clue::kAlarming,
     R"(error|fail|fatal|exception|critical|traceback|abort|killed|panic|fault\b)"},
    {Clue::kAlarming,
     R"(time(d )?out|dumped|terminate called|illegal|out of memory|denied|\bh[au]ng)"},
    {Clue::kAlarming, R"(no such file|not found|cannot open|unrecoverable)"},
    {Clue::kAlarming, R"(signal \d|closing signal|non-zero status|exit (code|status) |core ?dump)"},
    {Clue::kAlarming, R"(terminated|freezes|crashes|pass: FALSE|loss[ :=]+nan|Duplicate GPU)"},
    {Clue::kAlarming, R"(UNCORRECTABLE_COUNT|UMC +ENABLED|header type 7f|\(rev ff\)|^#\d)"},
    {Clue::kAlarming, R"(timer expired|buffer overflow|Unable to locate|Resetting wave)"},
    {Clue::kTraceText, R"(KERNEL_DISPATCH"?,|BeginNs"?[,:]|"rocprofiler-sdk-tool")"},

    // dmesg signs its errors, in any language.
    {Clue::kUnread, R"((^|: )dmesg: |-- No entries --|No journal files were (found|opened))"},
    {Clue::kUnread, R"(not seeing messages from other users|Failed to open (the )?journal)"},
    {Clue::kUnread, R"(no persistent journal was found|specified boot .* is not available)"},
    {Clue::kUnread, R"(No journal boot entry found|(dmesg|journalctl): (command )?not found)"},
    {Clue::kUnread, R"(^(sudo|ssh): |is not in the sudoers file)"},
    {Clue::kUnread, R"((/var/log/\S+|/(dev|proc)/kmsg\S*)( for reading)?: )"
                    R"((Permission denied|No such file|Operation not permitted))"},
    {Clue::kNoEntry, R"(^-- (Logs begin|Journal begins|Boot \w+|Reboot)\b.* ?--$)"},

    // Details that follow a line of a known kind.
    {Clue::kHarmless, R"(in page starting at address|at page 0x|cookie node_id|Faulty UTCL2)"},
    {Clue::kHarmless, R"(PROTECTION_FAULT_|(MORE|PERMISSION)_FAULTS:|(WALKER|MAPPING)_ERROR:)"},
    {Clue::kHarmless, R"( RW: 0x| pid \d+ thread |Error of this Agent|TLP Header:|:  +\[ ?\d+\] )"},
    // Settings that the driver turns down, as it does when a run probes what a GPU accepts.
    {Clue::kHarmless, R"(New power limit|Clock level specified|Failed to set performance level)"},
    {Clue::kHarmless, R"((Invalid|Unsupported) (performance level|power profile|clock|[sm]clk))"},
    {Clue::kHarmless, R"((is|are) (not|only) supported (on|by|with)|was not implemented)"},
    // Notices that healthy nodes log as errors.
    {Clue::kHarmless, R"((Reduce|Recover) soft CTF limit|Overdrive is enabled|Secure ?display)"},
    {Clue::kHarmless, R"(ucode is not available|driver if version not matched|is resum(ing|ed))"},
    // A process's own affair: it unmapped memory, or the runtime falls back from pinning it.
    {Clue::kHarmless, R"(Freeing queue vital buffer|unmapped memory before destroying userptr)"},
    {Clue::kHarmless, R"(init_user_pages: Failed to get user pages)"},
};

}  // namespace

std::span<const LogClue> log_clues() { return kLogClues; }

}  // namespace gpuqual::diagnosis
