// Wordings from amdgpu, amdkfd, the PCI core and the IOMMU drivers of Linux 4.11 to 7.2, and from
// ROCr and HIP. To teach the scanner another, add a row here and a line to its test's wordings.tsv.
#include "diagnosis/log_patterns.hpp"

#include <vector>

namespace gpuqual::diagnosis {
namespace {

using namespace kind;

constexpr auto kAnywhere = Needs::kNothing;
constexpr auto kFromDriver = Needs::kDriver;
constexpr auto kOnGpu = Needs::kGpuAddress;

constexpr LogPattern kLogPatterns[] = {
    {kPageFault, kAnywhere, R"(page fault \(src_id:)"},
    {kPageFault, kAnywhere, R"(VM_L2_PROTECTION_FAULT_STATUS(_LO32)?: ?0x0*[1-9a-f])"},
    {kPageFault, kFromDriver, R"((retry|VMC|hub\d*\]) page fault)"},
    {kPageFault, kFromDriver, R"(GPU fault detected: \d|VM fault \(0x)"},
    {kPageFault, kAnywhere, R"(Memory access fault by GPU|Memory Fault Error \[)"},
    {kPageFault, kAnywhere, R"(HSA_STATUS_ERROR_MEMORY_(FAULT|APERTURE_VIOLATION))"},
    {kPageFault, kAnywhere, R"((HIP|ROCm) error: an illegal memory access)"},

    {kRingTimeout, kAnywhere, R"(ring \S+ timeout, ((last )?signaled seq|but soft recovered))"},
    {kRingTimeout, kFromDriver, R"(\bring \S+ timeout(,|$))"},

    // A bare "MODE1 reset" or "BACO reset" is also part of a healthy start or suspend.
    {kGpuReset, kAnywhere, R"(GPU reset begin|GPU reset\(\d+\) (succe|failed))"},
    {kGpuReset, kFromDriver, R"(GPU reset (succe|end with ret))"},
    {kGpuReset, kAnywhere, R"(VRAM is lost due to GPU reset)"},
    {kGpuReset, kAnywhere, R"(HW Exception by GPU .*GPU Hang)"},
    {kGpuReset, kAnywhere, R"(Issuing Whole GPU reset)"},

    {kResetFailed, kAnywhere, R"(GPU reset\(\d+\) failed|GPU reset end with ret = -?[1-9])"},
    {kResetFailed, kAnywhere, R"(ASIC reset failed with err|GPU Recovery Failed: -?[1-9])"},
    {kResetFailed, kFromDriver, R"((GPU|GPU link|asic|mode ?[12]) reset failed)"},
    {kResetFailed, kFromDriver, R"(GPU reset retry is beyond|Failed to mode2 reset)"},
    {kResetFailed, kAnywhere, R"(Whole GPU reset failed|Unable to perform Whole GPU reset)"},

    {kQueuePreemption, kAnywhere, R"(qcm fence wait loop timeout)"},
    {kQueuePreemption, kAnywhere, R"(unsuccessful queues preemption)"},
    {kQueuePreemption, kAnywhere, R"(Queue preemption (time out|failed for queue))"},
    {kQueuePreemption, kAnywhere, R"(cp queue pipe \d+ queue \d+ preemption failed)"},
    {kQueuePreemption, kAnywhere, R"(failed to remove hardware queue from MES)"},
    // Message 3 is REMOVE_QUEUE.
    {kQueuePreemption, kAnywhere, R"(failed to respon(d to|se) msg=(REMOVE_QUEUE|SUSPEND|3\b))"},
    {kQueuePreemption, kFromDriver, R"(Failed to (evict|remove) (process |hardware )?queue)"},
    {kQueuePreemption, kFromDriver, R"(failed to suspend (all gangs|gangs from MES))"},

    // Any message but those that take queues off the hardware, which are above.
    {kSchedulerHang, kAnywhere,
     R"(\bMES(\([\d, ]+\))? failed to respon(d to|se) msg=([^RS3\W]|RES|SET|3\d))"},
    {kSchedulerHang, kAnywhere, R"(\bMES(\([\d, ]+\))? ring buffer is full)"},
    {kSchedulerHang, kAnywhere, R"(failed to add hardware queue to MES)"},

    {kSriovMailbox, kAnywhere, R"(trn=\w+ ACK should not assert)"},
    {kSriovMailbox, kAnywhere, R"(Doesn.t get (TRN_MSG_ACK|ack|msg: ?\d+) from pf)"},
    {kSriovMailbox, kAnywhere, R"(Doesn.t get READY_TO_ACCESS_GPU from pf)"},
    {kSriovMailbox, kAnywhere, R"(xgpu_(ai|nv)_mailbox_trans_msg: \d+ callbacks suppressed)"},

    // The status word of an ACA record. Bit 63 makes it valid, 61 uncorrected and 44 deferred.
    {kRasCorrectable, kAnywhere, R"(\baca( entry)?\[[\d/]+\]\.STATUS=0x[89cd]\w{3}[02468ace])"},
    {kRasUncorrectable, kAnywhere,
     R"(\baca( entry)?\[[\d/]+\]\.STATUS=0x([abef]|[89cd]\w{3}[13579bdf]))"},

    // The driver also prints counts of zero.
    {kRasCorrectable, kAnywhere, R"(\b[1-9]\d* (new )?correctable hardware errors detected)"},
    {kRasCorrectable, kAnywhere, R"(\b[1-9]\d* correctable errors detected in \w+ block)"},
    {kRasCorrectable, kAnywhere, R"(SubBlock \w+, (Instance\S+ )?SE[CD] [1-9])"},

    // A deferred error is an uncorrectable one that nothing has read yet.
    {kRasUncorrectable, kAnywhere,
     R"(\b[1-9]\d* (new )?(uncorrectable|deferred) hardware errors detected)"},
    {kRasUncorrectable, kAnywhere, R"(\b[1-9]\d* uncorrectable errors detected in \w+ block)"},
    {kRasUncorrectable, kAnywhere, R"(SubBlock \w+, (Instance\S+ |SED \d+, )?DED [1-9])"},
    {kRasUncorrectable, kAnywhere, R"(ERREVENT_ATHUB_INTERRUPT)"},
    {kRasUncorrectable, kAnywhere, R"(Uncorrectable error detected in UMC inst)"},
    {kRasUncorrectable, kAnywhere, R"(RAS poison consumption( is issued|,))"},
    {kRasUncorrectable, kAnywhere, R"(poison is consumed by (client|source))"},
    {kRasUncorrectable, kFromDriver, R"(Poison is created|RAS poison creation)"},
    {kRasUncorrectable, kAnywhere, R"(GPU detected ECC Fatal Error)"},
    {kRasUncorrectable, kAnywhere, R"(HW Exception by GPU .*reason ?: ?ECC)"},
    {kRasUncorrectable, kAnywhere, R"(Reason: [DS]RAM ECC failure)"},

    {kBadPage, kAnywhere, R"(RAS records: ?\d+ exceeds \d+% of threshold)", Severity::kWarn},
    {kBadPage, kAnywhere, R"(RAS records: ?\d+ exceeds? threshold)"},
    {kBadPage, kAnywhere, R"(Saved bad pages ?\(?\d+\)? reaches threshold)"},
    {kBadPage, kAnywhere, R"(Exceeding the bad_page_threshold|bad page threshold reached)"},
    {kBadPage, kAnywhere, R"(GPU (will be initialized|can be operated) due to bad_page_thr)"},
    {kBadPage, kFromDriver, R"(Please retire it or set)"},

    // Any other response, such as 0xff or 0xfe, is a refusal, and so an answer. 0xffffffc2 is
    // -ETIME.
    {kSmuTimeout, kAnywhere, R"(SMU: (I.m not done with your previous|I.m very busy))"},
    {kSmuTimeout, kAnywhere, R"(SMU: (No response|bus error for message))"},
    {kSmuTimeout, kAnywhere, R"(SMU: response:0x(0+|f{8}) for index)"},
    {kSmuTimeout, kAnywhere, R"(SMU: unknown response msg_reg: \w+ resp_reg: f{8})"},
    {kSmuTimeout, kAnywhere, R"(SMU is in hanged state|SMU still servicing msg)"},
    {kSmuTimeout, kAnywhere, R"(Msg issuing pre-check failed)"},
    {kSmuTimeout, kFromDriver,
     R"(failed (to )?send (mode2 )?message.* (response|ret value:) (0x)?(0+|f{8}|f{6}c2)\b)"},
    {kSmuTimeout, kFromDriver, R"(Failed message: .* error code: 0x(0+|f{8})\b)"},
    {kSmuTimeout, kAnywhere,
     R"((failed to send (pre )?message [0-9a-f]+|last message was failed) ret is (0|65535|-1)\b)"},
    {kSmuTimeout, kAnywhere, R"(send_msg_to_smc\w*\([^)]*\) timed out)"},

    {kResumeFailed, kAnywhere, R"(resume of IP block \S* ?failed)"},
    {kResumeFailed, kAnywhere, R"(amdgpu_(device_ip_)?resume(_phase\d)? failed)"},
    {kResumeFailed, kFromDriver, R"(PSP resume failed)"},
    {kResumeFailed, kAnywhere, R"(Failed to exit BACO state)"},

    // A root port reports for the device that it names last.
    {kPcieAer, kOnGpu, R"(Uncorrect\w+ \S+ error received: id=)", Severity::kFail, "id="},
    {kPcieAer, kOnGpu, R"(Uncorrect\w+ \S+ error received: )", Severity::kFail, "received: "},
    {kPcieAer, kOnGpu, R"((Uncorrect\w+ \S+ error message|ERR_(NON)?FATAL) received from )",
     Severity::kFail, "received from "},
    {kPcieAer, kOnGpu, R"(Corrected error received: id=)", {}, "id="},
    {kPcieAer, kOnGpu, R"(Correct(ed|able) error received: )", {}, "received: "},
    {kPcieAer, kOnGpu, R"(Correct(ed|able) error message received from )", {}, "received from "},
    {kPcieAer, kOnGpu, R"(PCIe Bus Error: severity=Uncorrect)", Severity::kFail},
    {kPcieAer, kOnGpu, R"(PCIe Bus Error: severity=|\] error status/mask=)"},
    {kPcieAer, kOnGpu, R"(aer_uncor_severity: 0x|DPC: containment event)", Severity::kFail},
    {kPcieAer, kOnGpu, R"(can.t recover \(no error_detected callback)", Severity::kFail},
    {kPcieAer, kOnGpu, R"(device has no (AER-aware )?driver)", Severity::kFail},
    {kPcieAer, kOnGpu, R"(aer_status: 0x|aer_layer=)"},
    {kPcieAer, kOnGpu, R"(\[Hardware Error\]: +device_id: [0-9a-f]+:)"},
    {kPcieAer, kAnywhere, R"(PCI error: (detected|slot reset) callback)", Severity::kFail},

    {kDeviceLost, kAnywhere, R"(device lost from bus)"},
    {kDeviceLost, kOnGpu, R"((device|config space) inaccessible)"},
    {kDeviceLost, kOnGpu, R"(not ready (\d+ms after [\w -]+|after \d+ms); giving up)"},

    {kIommuFault, kOnGpu, R"(IO_PAGE_FAULT device=)", {}, "device="},
    {kIommuFault, kOnGpu, R"(IO_PAGE_FAULT)"},
    {kIommuFault, kOnGpu, R"(\[DMA (Read|Write)[^\]]*\] Request device \[)", {}, "device ["},

    {.kind = kThermal,
     .needs = kAnywhere,
     .regex = R"(GPU (is throttled, expect|thermal throttling temperature reached))",
     .is_passing_state = true},
    {kThermal, kAnywhere, R"(GPU (over temperature range|(HW )?Critical Temperature Fault))"},
    {kThermal, kAnywhere, R"(shutdown due to GPU [SH]W CTF)"},

    {kXgmi, kAnywhere, R"((xgmi|wafl) link training failed)"},
    {kXgmi, kAnywhere, R"(XGMI: Failed to (initialize xgmi session|get (hive|node) id|add node))"},
    {kXgmi, kAnywhere, R"(XGMI: [GS]et topology (for extended data )?failure)"},
    {kXgmi, kAnywhere, R"(XGMI: node \w+, can not match hive)"},

    // The driver tries these files and carries on, or falls back to another, without them.
    {kFirmwareLoad, Needs::kFailedInit,
     R"(load( for| firmware)? \W{0,2}amdgpu/(\w+_(ta|cap|dmcu|mec2|(pfp|me|ce|mec2?|mes)_2)|)"
     R"(ip_discovery|isp_\w+)\.bin\W{0,2}( failed|\(-|$))"},
    {kFirmwareLoad, kAnywhere, R"(firmware load for amdgpu/\S+ failed)"},
    {kFirmwareLoad, kAnywhere, R"(firmware: failed to load amdgpu/)"},
    {kFirmwareLoad, kFromDriver,
     R"((Failed to|Can.t) (load|init|get|validate) (gpu_info )?firmware(\. err| \\?"| \w+ gfx))"},
    {kFirmwareLoad, kFromDriver, R"(Failed to (load|init) (gfx|psp|sos|sdma|smu|imu|toc) firmw)"},
    {kFirmwareLoad, kFromDriver, R"(Firmware \S+ not found or failed to validate)"},
    {kFirmwareLoad, kAnywhere, R"(amdgpu requires firmware installed)"},

    {kInitFailed, kFromDriver, R"(Fatal error during GPU init)"},
    {kInitFailed, kAnywhere, R"(amdgpu: probe of \S+ failed|probe with driver amdgpu failed)"},
    {kInitFailed, kAnywhere, R"(amdgpu_(device_ip_)?init failed)"},
    {kInitFailed, kAnywhere, R"(\b(early|sw|hw)_init of IP block \S* ?failed)"},
    {kInitFailed, kFromDriver, R"(device \S+ NOT added due to errors)"},

    {kSvmRestore, kAnywhere,
     R"((svm_range_restore_work|restore_userptr_worker)( \[\w+\])? hogged CPU)"},

    {kNoCodeObject, kAnywhere, R"(hipErrorNoBinaryForGpu|\bhipErrorInvalidDeviceFunction)"},
    {kNoCodeObject, kAnywhere, R"(Unable to find code object for all current devices)"},
    {kNoCodeObject, kAnywhere, R"(No compatible code objects found)"},
    {kNoCodeObject, kAnywhere, R"(Missing CO for these ISAs|Cannot find CO in the bundle)"},
    {kNoCodeObject, kAnywhere,
     R"(\b(HIP|ROCm) ?(error|failure)\W.{0,8}(no kernel image is avail|invalid device function))"},

    // "Illegal instruction in command stream" is about a command packet, not a shader.
    {kIllegalInstruction, kAnywhere, R"(HSA_STATUS_ERROR_ILLEGAL_INSTRUCTION)"},
    {kIllegalInstruction, kAnywhere, R"(execute an illegal shader instruction)"},
    {kIllegalInstruction, kAnywhere, R"(sq_intr: error, (detail \w+, type|se .* err_type) 1\b)"},

    // The other causes of an aborted queue have kinds of their own.
    {kKernelAbort, kAnywhere,
     R"((aborting with error ?:|async error:) ?HSA_STATUS_ERROR_(EXCEPTION|INVALID_|INCOMPATIBLE_))"},
    {kKernelAbort, kAnywhere, R"(HSAIL operation resulted in a hardware exception)"},

    {kHostMemoryLimit, kAnywhere, R"(exceeds resident system memory limit)"},

    // With a gigabyte free, some other resource ran out. The 14 digits are a count below zero.
    {kOutOfMemory, kAnywhere, R"(Available Free mem ?: (\d{1,3}|17592186\d{6}) MB)"},
    {kOutOfMemory, kAnywhere, R"(HIP out of memory|\b(HIP|ROCm) error: out of memory)"},
    {kOutOfMemory, kAnywhere, R"((error|failed|failure)\W{1,4}hipErrorOutOfMemory)"},

    {kOversubscribed, kAnywhere, R"(Runlist is getting oversubscribed)"},
    {kOversubscribed, kAnywhere, R"(No more (XGMI )?SDMA queue to allocate)"},

    // "PCIE atomic ops is not supported" refuses nothing, and is usual in virtual machines.
    {kPcieAtomics, kAnywhere, R"(PCI rejects atomics|Pcie atomics not enabled)"},
};

}  // namespace

std::span<const LogPattern> log_patterns() {
  static const std::vector<LogPattern> kAll = [] {
    std::vector<LogPattern> all(std::begin(kLogPatterns), std::end(kLogPatterns));
    for (LogPattern pattern : pasted_patterns()) {
      pattern.is_for_pastes = true;
      all.push_back(pattern);
    }
    return all;
  }();
  return kAll;
}

}  // namespace gpuqual::diagnosis
