// The built-in kinds of finding. A row gives the constant in the namespace `kind`, the name in
// reports, the usual severity, the category, what it means, and what to do next.
// docs/findings.md is written from this file: see that page after a change.
// clang-format off

// The node and its inventory.
GPUQUAL_KIND(kNoGpu, "no-gpu", kFail, kSetup,
  "No AMD GPU can be used: no driver, no permission or no device.",
  "Check that `lspci -d 1002:` lists the GPUs, that amdgpu is loaded, and that this user can open "
  "/dev/kfd and /dev/dri/renderD* (usually the `render` group; pass both into a container).")
GPUQUAL_KIND(kMissingGpu, "missing-gpu", kFail, kHealth,
  "A GPU has left the PCI bus, or is on it and not offered by the compute driver.",
  "Run `sudo dmesg | gpuqual diagnose -` to see why the driver gave up on it. If the log is "
  "silent, power-cycle the node and reseat the card. If it was taken out on purpose, run `sudo "
  "gpuqual acknowledge`.")
GPUQUAL_KIND(kGpuWithheld, "gpu-withheld", kWarn, kExplainsBlock,
  "A GPU is kept from this process, and was not tested.",
  "To qualify the whole node, run outside the job or container, or give it every GPU. To qualify "
  "only the others, name them with `--gpus`.")
GPUQUAL_KIND(kUnsupportedGpu, "unsupported-gpu", kWarn, kExplainsBlock,
  "The machine has only Radeons or integrated GPUs, which gpuqual does not support yet.",
  "Nothing is known to be wrong with them. To try gpuqual here, run `gpuqual run --virtual mi210`.")
GPUQUAL_KIND(kUnmatchedFilter, "unmatched-filter", kWarn, kSetup,
  "In a run that release 1 stored, a pattern of `--filter` selected no check.",
  "Compare it with `gpuqual list`, and with `--level` if that was given.")
GPUQUAL_KIND(kUnexpectedNode, "unexpected-node", kFail, kSetup,
  "The node is not the one that `--expect` names.",
  "Compare `gpuqual info` with `lspci -d 1002:`. A GPU absent from both needs its seating and "
  "power checked; otherwise check the partition mode, and which GPUs the job or container was "
  "given.")
GPUQUAL_KIND(kWrongIdentity, "wrong-identity", kFail, kHealth,
  "Compute units, memory or target differ from the SKU's profile.",
  "Unset HSA_OVERRIDE_GFX_VERSION and any CU mask, check the partition mode, and compare the "
  "VBIOS with a good GPU's. If it still differs, ask the vendor.")
GPUQUAL_KIND(kUnknownSku, "unknown-sku", kWarn, kSetup,
  "The GPU has no profile, so only generic limits apply.",
  "Compare its figures with a good GPU of its kind, or add a profile for this PCI id.")
GPUQUAL_KIND(kMissingPartition, "missing-partition", kFail, kHealth,
  "A partitioned GPU lacks one of its partitions.",
  "Linux before 6.12 has 64 DRM nodes, and a BMC's display driver takes one: unload `ast` or "
  "update the kernel. Otherwise set the partition mode again and reload amdgpu.")
GPUQUAL_KIND(kUnlikeSiblings, "unlike-siblings", kFail, kHealth,
  "A GPU's CUs, memory or partition mode differ from its siblings'.",
  "Compare the GPUs with `gpuqual info`, and set one partition mode on all. If the odd one still "
  "differs after a power cycle, ask the vendor.")
GPUQUAL_KIND(kOddFirmware, "odd-firmware", kWarn, kSetup,
  "A GPU's VBIOS or firmware differs from that of its like.",
  "Flash the version that the others have. A replaced card often arrives with another.")
GPUQUAL_KIND(kPcieDowntrain, "pcie-downtrain", kFail, kHealth,
  "A PCIe link above the GPU is narrower or slower than both ends allow.",
  "Compare LnkSta with LnkCap (`lspci -vv`) at the hop named. Power-cycle, then reseat the card, "
  "its riser and cables, and check the slot's settings in the BIOS.")
GPUQUAL_KIND(kSmallBar, "small-bar", kWarn, kSetup,
  "The CPU and other GPUs can address only part of the GPU's memory.",
  "Enable Above 4G decoding and resizable BAR in the BIOS. Peer transfers over PCIe need them.")
GPUQUAL_KIND(kNumaNode, "numa-node", kWarn, kSetup,
  "The GPU's NUMA node is unknown, or has no memory or CPUs.",
  "Check the BIOS's NUMA settings and that the node's memory modules are seen. A virtual machine "
  "must pass the topology through.")
GPUQUAL_KIND(kVramLeak, "vram-leak", kWarn, kHealth,
  "GPU memory is in use, and no process owns it.",
  "Look with `rocm-smi --showpids` from outside any container. If no process holds it, a reboot "
  "or a reload of amdgpu frees it.")
GPUQUAL_KIND(kProcessIgnored, "process-ignored", kInfo, kSetup,
  "A monitoring agent, or a process that `--ignore-process` names, was on a GPU under test.",
  "None, unless a rate of that GPU is low. Then stop the process and run again.")
GPUQUAL_KIND(kGpuBusy, "gpu-busy", kWarn, kExplainsBlock,
  "Another process uses the GPU, so it was left alone.",
  "Wait for that process, or choose other GPUs with `--gpus`. `--level health` is safe beside it. "
  "If it only monitors the GPU, name it with `--ignore-process`. `gpuqual watch` shows "
  "whether it is stuck.")

// The host.
GPUQUAL_KIND(kDeviceAccess, "device-access", kFail, kSetup,
  "This user may not open a GPU's device file.",
  "Add the user to the file's group, usually `render`, and log in again. A container needs "
  "/dev/kfd, /dev/dri and that group's number.")
GPUQUAL_KIND(kHostTrouble, "host-trouble", kWarn, kExplainsBlock,
  "The host kept a check from running. That says nothing about the GPUs.",
  "Remove the cause that the message names, and run again.")
GPUQUAL_KIND(kDriverMismatch, "driver-mismatch", kWarn, kSetup,
  "The amdgpu driver and the ROCm runtime are far apart in age.",
  "Install a driver that AMD's compatibility matrix lists for this ROCm. A container uses its "
  "host's driver.")
GPUQUAL_KIND(kDriverParameter, "driver-parameter", kWarn, kSetup,
  "An amdgpu parameter has a value that hides faults or costs speed.",
  "Remove it from the kernel command line and /etc/modprobe.d, rebuild the initramfs and reboot, "
  "unless it is there on purpose.")
GPUQUAL_KIND(kIommuMode, "iommu-mode", kWarn, kSetup,
  "The IOMMU translates the GPU's accesses to memory.",
  "On bare metal, boot with `iommu=pt`. Peer transfers over PCIe have been reported to hang "
  "without it.")
GPUQUAL_KIND(kNumaBalancing, "numa-balancing", kWarn, kSetup,
  "The kernel moves pages between NUMA nodes by itself.",
  "Set `kernel.numa_balancing=0` with sysctl. Each move stops the queues of the process that owns "
  "the page.")
GPUQUAL_KIND(kEnvironment, "environment", kWarn, kSetup,
  "An environment variable misleads the ROCm runtime.",
  "Unset the variable named, also in module files and images. Choose GPUs with "
  "ROCR_VISIBLE_DEVICES alone.")
GPUQUAL_KIND(kRasUnknown, "ras-unknown", kWarn, kHealth,
  "Error counters that this GPU should have cannot be read.",
  "Check that ECC is on and `amdgpu.ras_enable` is not 0, and that /sys is not filtered. Errors "
  "may be going uncounted.")
GPUQUAL_KIND(kPcieReplays, "pcie-replays", kWarn, kHealth,
  "The GPU's PCIe link had to send packets again. A flood of them fails.",
  "No data was lost, but the signal is poor. Reseat the card and its riser, and try another slot.")

// A fleet, and runs held against each other.
GPUQUAL_KIND(kNoReport, "no-report", kFail, kHealth,
  "A node that was asked to run left no finished report.",
  "Read the job's output and `scontrol show node`. If the node rebooted, run `gpuqual report` on "
  "its folder to see which check was running.")
GPUQUAL_KIND(kBaselineUnused, "baseline-unused", kWarn, kSetup,
  "The site baseline has no limit for this GPU.",
  "Make the baseline again from good runs that include this kind of GPU.")
GPUQUAL_KIND(kSiteLimit, "site-limit", kFail, kSpeed,
  "A figure is beyond a limit of the site's configuration or baseline.",
  "The message names the limit's file and line. If like GPUs are beyond it too, look at what "
  "changed in driver, firmware or ROCm with `gpuqual compare`.")
GPUQUAL_KIND(kNotAsPinned, "not-as-pinned", kFail, kSetup,
  "Firmware, software or the host is not as the site's configuration pins it.",
  "Install or set what is pinned, or change the pin if the site has agreed to the difference.")
GPUQUAL_KIND(kPinUnread, "pin-unread", kWarn, kExplainsBlock,
  "A value that the site has pinned cannot be read, so the run is no pass.",
  "See what the node shows with `gpuqual info`. For ROCm, set ROCM_PATH. The kernel's own amdgpu "
  "has no version: pin `kernel` instead.")
GPUQUAL_KIND(kRequirementUnmet, "requirement-unmet", kFail, kSpeed,
  "A figure is beyond the limit of one of the site's requirements.",
  "See the sign-off table in report.html. If all cards miss it, check the BIOS, firmware and "
  "cooling; if one does, ask the vendor.")
GPUQUAL_KIND(kNotSignedOff, "not-signed-off", kWarn, kExplainsBlock,
  "One of the site's requirements was not measured on every card, so it is not met.",
  "Run as root, on all GPUs, at level standard or soak and with no filter. The sign-off table in "
  "report.html says what is missing.")
GPUQUAL_KIND(kLimitUnused, "limit-unused", kWarn, kSetup,
  "A limit of the site's configuration met no figure, although its check ran.",
  "Compare its `measurement` with the names in the report, and give it an `xnack` if the figure "
  "exists in one mode only.")
GPUQUAL_KIND(kLimitOtherMode, "limit-other-mode", kInfo, kSetup,
  "A limit of the site's configuration is for one XNACK mode, and its check ran only in the "
  "other.",
  "Such a check runs in a run's first mode alone. Remove the limit's `xnack`, or choose that mode "
  "with `--xnack`.")
GPUQUAL_KIND(kSiteProfile, "site-profile", kInfo, kSetup,
  "The site's configuration adds or changes this GPU's profile.",
  "Nothing needs doing if the figures that the message names are meant.")

// Processes and the run itself.
GPUQUAL_KIND(kHang, "hang", kFail, kHealth,
  "A check or a test did not finish before its deadline, or a watched job is stuck on a GPU.",
  "Run `gpuqual repro --from DIR` to find the conditions.")
GPUQUAL_KIND(kCrash, "crash", kFail, kHealth,
  "The process that ran a check died.",
  "Read its last messages in the run's logs/ folder, then run `gpuqual repro --from DIR`. A crash "
  "on one GPU only points at that GPU; on all, at the driver or runtime.")
GPUQUAL_KIND(kRuntimeError, "runtime-error", kFail, kHealth,
  "A call of HIP, HSA or a ROCm library failed.",
  "Repeat the check with AMD_LOG_LEVEL=3, and check that the amdgpu driver is one that this ROCm "
  "release supports.")
GPUQUAL_KIND(kTestFailed, "test-failed", kFail, kSetup,
  "A test or command of your own failed. That says nothing against the node.",
  "Read its output in the run's logs/ folder. `gpuqual repro --from DIR` narrows down the "
  "conditions, and --gpus with two or more GPUs shows whether one of them is the cause.")
GPUQUAL_KIND(kTestFailsOnOneGpu, "test-fails-on-one-gpu", kFail, kHealth,
  "A test of your own fails on one GPU, and passes on the like GPUs under the same conditions.",
  "Run it again with --repeat 10 on the same GPUs, since a flaky test can look like this. If it "
  "still fails there alone, keep that GPU out of service and run `gpuqual run --level standard`.")
GPUQUAL_KIND(kXnackLeftOut, "xnack-left-out", kInfo, kSetup,
  "These GPUs cannot run with XNACK on, so your tests ran with XNACK off only.",
  "Nothing is wrong. To cover that mode, run the tests on a node that has it.")
GPUQUAL_KIND(kXnackRefused, "xnack-refused", kWarn, kExplainsBlock,
  "The XNACK mode that is needed was not granted. A run's checks in that mode are blocked.",
  "Check `amdgpu.noretry`, that the kernel has HMM and SVM support, and that every GPU of the "
  "node supports XNACK. To test one mode only, pass `--xnack on` or `--xnack off`.")
GPUQUAL_KIND(kNodeRebooted, "node-rebooted", kFail, kHealth,
  "The node went down in the middle of a run.",
  "Run `journalctl -k -b -1 | gpuqual diagnose -`, and read the BMC's event log for a loss of "
  "power, heat or a machine check. Then repeat the check that was running.")
GPUQUAL_KIND(kChangedMidRun, "changed-mid-run", kWarn, kSetup,
  "The kernel, driver, ROCm or firmware changed before the run was resumed.",
  "Only the later rounds speak for the new software. Start a new run to qualify it.")
GPUQUAL_KIND(kUnfinishedRun, "unfinished-run", kWarn, kHealth,
  "The run was cut short, for example by a reboot.",
  "Run `journalctl -k -b -1 | gpuqual diagnose -` if the node rebooted, read the BMC's event log, "
  "run `gpuqual restore`, and repeat the check that was running.")
GPUQUAL_KIND(kRecovered, "recovered", kInfo, kHealth,
  "The GPU had trouble before this run, and has now passed its checks.",
  "Nothing needs doing. If the same GPU keeps having trouble, run `gpuqual run --level standard`.")
GPUQUAL_KIND(kLogUnread, "log-unread", kInfo, kSetup,
  "The kernel log could not be read, so driver errors went unseen.",
  "Run as root or with CAP_SYSLOG, or set `kernel.dmesg_restrict=0`. A container also needs "
  "/dev/kmsg.")

// Results and speed.
GPUQUAL_KIND(kBadCopy, "bad-copy", kFail, kCorrectness,
  "A copy reported success but delivered other data.",
  "Drain the node. Repeat with HSA_ENABLE_SDMA=0: a pass then points at the copy engines or their "
  "driver, a failure at the link or the memory.")
GPUQUAL_KIND(kBadMemory, "bad-memory", kFail, kCorrectness,
  "GPU memory did not hold the pattern written to it.",
  "Drain the node and repeat with the same seed. If it fails again, send the offsets and the RAS "
  "counters to the vendor; counters at zero do not clear the GPU.")
GPUQUAL_KIND(kWrongResult, "wrong-result", kFail, kCorrectness,
  "A kernel's output is wrong.",
  "Drain the node and repeat with the same seed on this GPU and another. One GPU failing points "
  "at its hardware; all failing, at the compiler or runtime.")
GPUQUAL_KIND(kSilentCorruption, "silent-corruption", kFail, kCorrectness,
  "One compute unit disagrees with the others on the same work.",
  "Drain the node and distrust results that it computed. Repeat with the same seed at default "
  "clocks, and give the vendor the compute unit named.")
GPUQUAL_KIND(kHotCorruption, "hot-corruption", kFail, kCorrectness,
  "Results went wrong under sustained load.",
  "Drain the node and distrust results that it computed. Check its cooling and power supply, "
  "repeat with a longer `--burn`, and give the vendor the place named.")
GPUQUAL_KIND(kBadAtomics, "bad-atomics", kFail, kCorrectness,
  "Atomic operations were lost or gave a wrong value.",
  "For host memory, check that every bridge above the GPU routes PCIe atomics (`lspci -vv`, "
  "AtomicOpsCap). For GPU memory, drain the node and repeat on another GPU.")
GPUQUAL_KIND(kBadMigration, "bad-migration", kFail, kCorrectness,
  "Managed memory changed as it moved between host and GPU.",
  "Avoid XNACK on this node for now. Match the amdgpu driver to the ROCm release and repeat; if "
  "one GPU alone fails, suspect that GPU.")
GPUQUAL_KIND(kNoMigration, "no-migration", kWarn, kHealth,
  "Managed memory stays on the host after a prefetch.",
  "Make sure that no other job holds the GPU's memory, and look for amdgpu's messages on HMM and "
  "migration in the kernel log. Programs that use managed memory will be slow here.")
GPUQUAL_KIND(kMissingProtection, "missing-protection", kFail, kCorrectness,
  "An access or a load that must be refused was allowed.",
  "Do not share this node between users. Check amdgpu's `vm_fault_stop` and `noretry` parameters "
  "and HSA_OVERRIDE_GFX_VERSION, and repeat on a supported driver.")
GPUQUAL_KIND(kSlowLink, "slow-link", kFail, kSpeed,
  "A link to the host or to another GPU carries less than its limit.",
  "Make sure that nothing else uses the node. For PCIe, compare LnkSta with LnkCap (`lspci -vv`) "
  "on every bridge above the GPU, and check ACS and `iommu=pt`. For xGMI, power-cycle, then "
  "reseat the bridge or the module.")
GPUQUAL_KIND(kPeerCorruption, "peer-corruption", kFail, kCorrectness,
  "Data sent from one GPU to another arrived changed, or not at all.",
  "Drain the node and distrust its multi-GPU results. Over PCIe, check ACS and `iommu=pt`; over "
  "xGMI, reseat the bridge or the module. If two GPUs are named, swap one to tell them apart.")
GPUQUAL_KIND(kSlowLaunch, "slow-launch", kWarn, kSpeed,
  "The GPU is slow to start kernels that are already queued.",
  "Make sure that no other process or profiler uses the GPU, and that HIP_LAUNCH_BLOCKING and "
  "AMD_SERIALIZE_KERNEL are unset. Then compare firmware and driver with a good node's.")
GPUQUAL_KIND(kSlowMemory, "slow-memory", kFail, kSpeed,
  "Memory bandwidth is under its limit.",
  "Make sure that nothing else uses the GPU, then compare memory clock and temperature in the "
  "report with a good GPU's. If they match, report the GPU to the vendor.")
GPUQUAL_KIND(kSlowCompute, "slow-compute", kFail, kSpeed,
  "Arithmetic throughput is under its limit.",
  "Make sure that nothing else uses the GPU, then compare clock, power and power cap in the "
  "report with a good GPU's. Normal clocks at low power have been reported with no cause found; "
  "power-cycle, then ask the vendor.")
GPUQUAL_KIND(kSlowKernargs, "slow-kernargs", kWarn, kSpeed,
  "A multi-tensor launch is slower than it should be.",
  "Try HIP_FORCE_DEV_KERNARG=1, which needs a recent ROCm and a BAR as large as VRAM. If that "
  "does not help, prefer fused optimisers to foreach ones.")
GPUQUAL_KIND(kSlowCodeLoad, "slow-code-load", kWarn, kSpeed,
  "A kernel for a new shape takes long to compile or load.",
  "Models whose shapes change will crawl. Pad inputs to a few shapes and try "
  "MIOPEN_FIND_MODE=FAST. For slow loads, match the driver to the ROCm release; for slow "
  "compilation, put TMPDIR and ROCm on a local disk.")
GPUQUAL_KIND(kKernelCache, "kernel-cache", kWarn, kSetup,
  "Compiled kernels cannot be kept from one job to the next.",
  "Set the variable that the message names to a folder on a local disk that this user may write, "
  "and unset MIOPEN_DISABLE_CACHE.")
GPUQUAL_KIND(kStarvedGpu, "starved-gpu", kWarn, kSpeed,
  "The GPU mostly waits for the host between small kernels.",
  "Look for other load on the CPUs, a CPU quota or a power-saving governor, and unset "
  "AMD_SERIALIZE_KERNEL, AMD_LOG_LEVEL and any profiler.")
GPUQUAL_KIND(kStraggler, "straggler", kWarn, kSpeed,
  "The other GPUs of a watched job wait for this one.",
  "Give its rank another GPU. If the delay stays with the GPU, run `gpuqual run --level standard` "
  "on the node. If it follows the rank, look at that rank's share of the work, its CPUs and its "
  "data.")
GPUQUAL_KIND(kQueuesEvicted, "queues-evicted", kWarn, kSpeed,
  "The driver keeps taking a watched job's queues off the GPU.",
  "It does so while memory of the job moves. Set `kernel.numa_balancing=0`, relieve host and GPU "
  "memory, and start worker processes with spawn in place of fork.")
GPUQUAL_KIND(kSlowAtomics, "slow-atomics", kWarn, kSpeed,
  "The float atomic instruction is slower than a loop.",
  "Compare with another GPU of the node. Until the cause is known, build programs that sum with "
  "atomics without `-munsafe-fp-atomics`.")
GPUQUAL_KIND(kSlowLibrary, "slow-library", kWarn, kSpeed,
  "rocBLAS is slow or unusable on this GPU.",
  "It probably lacks tuned kernels for this GPU, or does not recognise it. Install a rocBLAS that "
  "supports the target, and unset ROCBLAS_LAYER and ROCBLAS_TENSILE_LIBPATH.")
GPUQUAL_KIND(kMisorderedKernels, "misordered-kernels", kFail, kCorrectness,
  "A kernel ran before the one ahead of it had ended.",
  "Drain the node and distrust results that it computed. Update the driver and firmware; if one "
  "GPU alone fails, report it to the vendor.")

// Power and telemetry.
GPUQUAL_KIND(kBehindSiblings, "behind-siblings", kFail, kSpeed,
  "Under the same mixed load, a GPU is slower than the like GPUs of its node.",
  "Run `gpuqual run --filter Bandwidth,Compute,Clocks` to tell its memory from its arithmetic and "
  "its clock. If those pass, compare its power and temperature with its siblings' in the report.")
GPUQUAL_KIND(kXnackSlowdown, "xnack-slowdown", kWarn, kSpeed,
  "Work is markedly slower with XNACK on than with it off.",
  "Leave HSA_XNACK unset for jobs that do not need page migration. If other nodes with the same "
  "driver do not show it, compare their firmware and amdgpu parameters.")
GPUQUAL_KIND(kWakeFailure, "wake-failure", kFail, kHealth,
  "The GPU did not work properly after it had been idle.",
  "Run `gpuqual repro --from DIR` to find the idle time that matters.")
GPUQUAL_KIND(kStuckClock, "stuck-clock", kFail, kHealth,
  "A clock stayed low under load, or did not return after it.",
  "Set the performance level to `auto`, remove any custom `amdgpu.ppfeaturemask`, and check the "
  "power cap. If it survives a power cycle, report the GPU to the vendor.")
GPUQUAL_KIND(kOddPower, "odd-power", kWarn, kHealth,
  "Under full load the GPU draws far less than its cap, or more.",
  "Compare its rate and power with a good GPU's. Little power at a low rate points at the GPU; at "
  "a normal rate, at its power meter or firmware.")
GPUQUAL_KIND(kPowerLimited, "power-limited", kWarn, kSetup,
  "A power cap under its default, or a forced performance level, holds the GPU back.",
  "Reset it with `rocm-smi --resetpoweroverdrive` or `rocm-smi --setperflevel auto`, and find what "
  "set it. If it is meant, declare it under `[[power]]` in the configuration.")
GPUQUAL_KIND(kPowerControl, "power-control", kFail, kHealth,
  "A power setting did not take effect, or was not restored.",
  "Run `gpuqual restore` and read the settings back with rocm-smi. Check that no other agent "
  "manages this GPU's power.")
GPUQUAL_KIND(kPowerChanged, "power-changed", kInfo, kSetup,
  "Another run had changed the GPU's power settings.",
  "If they were restored, nothing. If that run is still going, wait for it, since it lowers "
  "clocks and rates. Otherwise run `gpuqual restore` as root.")
GPUQUAL_KIND(kClockSwitchCorruption, "clock-switch-corruption", kFail, kCorrectness,
  "Results were wrong while clocks or the power cap changed.",
  "Drain the node and repeat at fixed clocks. Update the GPU's firmware; if it persists, report "
  "the GPU and the settings named to the vendor.")
GPUQUAL_KIND(kSmiHang, "smi-hang", kFail, kHealth,
  "The driver did not answer a read of a sensor.",
  "Run `sudo dmesg | gpuqual diagnose -` and look for smu-timeout. If reads still block, reboot "
  "the node.")
GPUQUAL_KIND(kSensorFailure, "sensor-failure", kFail, kHealth,
  "The GPU is awake, but the driver fails to read its temperature or its clock.",
  "Run `sudo dmesg | gpuqual diagnose -` and look for a reset or smu-timeout. If the reads still "
  "fail, power-cycle the node.")
GPUQUAL_KIND(kMonitorRestarted, "monitor-restarted", kWarn, kHealth,
  "gpuqual-monitor died, and another took its place.",
  "Look in the kernel log for the out-of-memory killer or a crash in rocm-smi. Repeat the checks "
  "named if their clocks and temperatures matter.")
GPUQUAL_KIND(kNoTelemetry, "no-telemetry", kWarn, kHealth,
  "Clocks, power and temperature could not be read.",
  "Check that the rocm-smi library is installed and that /sys/class/drm is visible. Virtual "
  "functions and all but the first partition of a GPU may have no sensors.")

// Kernel logs and runtime messages.
GPUQUAL_KIND(kPageFault, "page-fault", kFail, kHealth,
  "A GPU accessed a virtual address that it may not use.",
  "Most often a bug in the program: find the kernel with AMD_SERIALIZE_KERNEL=3 and "
  "AMD_LOG_LEVEL=3, and unset HSA_OVERRIDE_GFX_VERSION. If many programs fault on one GPU, run "
  "`gpuqual run --level standard` on it.")
GPUQUAL_KIND(kRingTimeout, "ring-timeout", kFail, kHealth,
  "A job on one of the GPU's rings did not finish in time.",
  "Note the ring and the process in the log, and repeat it under `gpuqual repro -- COMMAND`. For "
  "an sdma ring, HSA_ENABLE_SDMA=0 is a reported workaround.")
GPUQUAL_KIND(kGpuReset, "gpu-reset", kFail, kHealth,
  "A reset of the whole GPU began, which ends every job on it.",
  "A reset is a consequence: look for its cause with `sudo dmesg | gpuqual diagnose -`. Run "
  "`sudo gpuqual run` before giving the GPU more work; a pass clears this finding.")
GPUQUAL_KIND(kResetFailed, "reset-failed", kFail, kHealth,
  "A reset of the whole GPU ended in an error.",
  "Drain and power-cycle the node; the GPU is unusable until then. Update the driver and "
  "firmware, then run `gpuqual run --level standard`.")
GPUQUAL_KIND(kQueuePreemption, "queue-preemption", kFail, kHealth,
  "Compute queues could not be taken off the hardware.",
  "Look for a page fault or a kernel that never ends just before it. Reboot unless a reset "
  "succeeded, and record the firmware versions if it returns.")
GPUQUAL_KIND(kSchedulerHang, "scheduler-hang", kFail, kHealth,
  "The GPU's scheduler firmware (MES) did not answer the driver.",
  "Reboot unless a reset succeeded. Then update the driver and the firmware package together, and "
  "give the vendor the MES version if it returns.")
GPUQUAL_KIND(kDriverHang, "driver-hang", kFail, kHealth,
  "A task or a CPU is stuck inside the amdgpu driver.",
  "Look for a fault, a timeout or a reset before it. Such a task cannot be killed: save the kernel "
  "log, reboot the node, and run `gpuqual run --level standard`.")
GPUQUAL_KIND(kDriverCrash, "driver-crash", kFail, kHealth,
  "The kernel crashed inside the amdgpu driver. A warning from there only warns.",
  "Save the whole call trace, and reboot after a crash. It is most often a bug of the driver: "
  "install one that supports this kernel, and send the trace to AMD if it returns.")
GPUQUAL_KIND(kSriovMailbox, "sriov-mailbox", kFail, kHealth,
  "The driver of a virtual machine got no answer from the host's GPU driver.",
  "The guest cannot mend this. Ask the host's operator or the cloud provider for the host's kernel "
  "log, and move the work to another machine.")
GPUQUAL_KIND(kRasCorrectable, "ras-correctable", kWarn, kHealth,
  "The GPU's hardware corrected errors.",
  "No data was lost. Watch the counts in the GPU's ras/ folder in sysfs, and plan a replacement "
  "if they keep rising.")
GPUQUAL_KIND(kRasUncorrectable, "ras-uncorrectable", kFail, kHealth,
  "The GPU had hardware errors that it could not correct.",
  "Drain the node and distrust the jobs that were running. Reboot so that bad pages are retired, "
  "then run `sudo gpuqual acknowledge` and `gpuqual run --level standard`. Ask for a replacement "
  "if it returns.")
GPUQUAL_KIND(kBadPage, "bad-page", kFail, kHealth,
  "Retired memory pages are near, at or over the driver's threshold.",
  "Save ras/gpu_vram_bad_pages from sysfs and ask the vendor for a replacement. Raising "
  "`amdgpu.bad_page_threshold` only hides the wear.")
GPUQUAL_KIND(kSmuTimeout, "smu-timeout", kFail, kHealth,
  "The power firmware gave no valid answer to a message.",
  "Power-cycle the node, then update the driver and firmware. After device-lost or a reset it is "
  "a consequence; alone, its cause is seldom known.")
GPUQUAL_KIND(kResumeFailed, "resume-failed", kFail, kHealth,
  "The GPU did not come back from suspend or from a reset.",
  "Reboot the node.")
GPUQUAL_KIND(kPcieAer, "pcie-aer", kWarn, kHealth,
  "A PCIe error involved the GPU. Uncorrected errors fail.",
  "A rare corrected error is harmless. For a stream of them, or any uncorrected one, reseat the "
  "card and its riser, and try another slot.")
GPUQUAL_KIND(kDeviceLost, "device-lost", kFail, kHealth,
  "The GPU no longer answers on the PCI bus.",
  "Power-cycle the node, and check the GPU's power, cooling and seating and the BMC's event log.")
GPUQUAL_KIND(kIommuFault, "iommu-fault", kFail, kHealth,
  "The host's IOMMU refused a memory access by the GPU.",
  "On bare metal, boot with `iommu=pt`, which peer-to-peer transfers may need. If it persists, "
  "update the BIOS and the driver.")
GPUQUAL_KIND(kThermal, "thermal", kFail, kHealth,
  "The GPU throttled or passed a temperature limit.",
  "Check fans, airflow, inlet temperature and the heat sink, and compare this GPU's temperatures "
  "with its neighbours' under the same load.")
GPUQUAL_KIND(kXgmi, "xgmi", kFail, kHealth,
  "An xGMI link or session between GPUs failed.",
  "Power-cycle the node. If it returns, reseat the bridge or the module; a faulty or half-filled "
  "bridge can hide every GPU of the hive.")
GPUQUAL_KIND(kFirmwareLoad, "firmware-load", kFail, kHealth,
  "A firmware file that the GPU needs could not be loaded.",
  "Install the firmware package that matches the driver, check that the file is under "
  "/lib/firmware, rebuild the initramfs and reboot.")
GPUQUAL_KIND(kInitFailed, "init-failed", kFail, kHealth,
  "The driver gave up on the GPU while starting it.",
  "Look at the finding or the error just before it. For error -12, enable Above 4G decoding and "
  "resizable BAR in the BIOS; otherwise power-cycle, and check that the driver supports this GPU.")
GPUQUAL_KIND(kSvmRestore, "svm-restore", kWarn, kHealth,
  "The driver's worker that restores shared memory hogs a CPU.",
  "Relieve host memory pressure and swapping, and set `kernel.numa_balancing=0`. No fix is known; "
  "ending the process that owns the memory should stop it.")
GPUQUAL_KIND(kNoCodeObject, "no-code-object", kFail, kSetup,
  "The program holds no code that fits this GPU.",
  "Rebuild with `--offload-arch` for the target that `rocminfo` shows. Code built for `xnack+` "
  "needs HSA_XNACK=1, and `xnack-` the reverse; without the suffix it fits both.")
GPUQUAL_KIND(kIllegalInstruction, "illegal-instruction", kFail, kHealth,
  "A kernel ran an instruction that the GPU does not have.",
  "Unset HSA_OVERRIDE_GFX_VERSION and rebuild for this GPU's target. If the same binary works on "
  "a like GPU, run `gpuqual run --level standard` on this one.")
GPUQUAL_KIND(kKernelAbort, "kernel-abort", kFail, kHealth,
  "The runtime aborted a queue, because a kernel trapped or its launch was invalid.",
  "A program's own assert or trap looks the same: find the kernel with AMD_SERIALIZE_KERNEL=3 and "
  "AMD_LOG_LEVEL=3. If many programs abort on one GPU, run `gpuqual run --level standard` on it.")
GPUQUAL_KIND(kCollectiveTimeout, "collective-timeout", kFail, kHealth,
  "A collective operation did not finish in time.",
  "The rank that reports it is usually one that waited. Look for the rank that died, fell behind or "
  "called another collective, and give its node's kernel log to `gpuqual diagnose`.")
GPUQUAL_KIND(kHostMemoryLimit, "host-memory-limit", kFail, kSetup,
  "The driver refused to map more of the host's memory for GPUs.",
  "Use less pinned and managed memory, or fewer processes at once. With XNACK on, managed memory "
  "does not count. Booting with `amdgpu.no_system_mem_limit=1` lifts the limit, at the risk of "
  "swapping.")
GPUQUAL_KIND(kOutOfMemory, "out-of-memory", kFail, kHealth,
  "A program stopped for lack of GPU memory.",
  "See who holds memory with `rocm-smi --showpids`, or use less, leaving room for the runtime's "
  "scratch space. Memory in use with no process is a leak that a reboot clears.")
GPUQUAL_KIND(kOversubscribed, "oversubscribed", kWarn, kSetup,
  "There are more queues or processes than hardware slots.",
  "Run fewer processes on each GPU, or lower GPU_MAX_HW_QUEUES. The hardware is not at fault.")
GPUQUAL_KIND(kPcieAtomics, "pcie-atomics", kFail, kSetup,
  "A GPU or a launch was refused because PCIe atomics are missing.",
  "Use a slot whose bridges all route atomics (`lspci -vv`, AtomicOpsCap). In a virtual machine, "
  "pass the GPU through as a single function.")
GPUQUAL_KIND(kDriverError, "driver-error", kFail, kHealth,
  "During a run, the driver logged an error of no known kind.",
  "Read the lines around it with `dmesg`, and repeat the run to see whether the same check brings "
  "it back.")

// Profiler traces.
GPUQUAL_KIND(kImpossibleRate, "impossible-rate", kWarn, kExplainsBlock,
  "A rate is beyond the hardware's peak, or the GPU's timestamps are wrong; its check is blocked.",
  "The GPU's timestamps or HIP's events are wrong, so its speed is unknown. Repeat with no "
  "profiler attached, then with a current ROCm and firmware.")
GPUQUAL_KIND(kTimestampOverlap, "timestamp-overlap", kWarn, kHealth,
  "Kernels of one stream have timestamps that overlap.",
  "Distrust short durations in profiles; it does not show that kernels ran out of order. On "
  "MI300X, AMD traced such overlaps to firmware and lists them as resolved in ROCm 6.4.2.")
GPUQUAL_KIND(kTimestampReversed, "timestamp-reversed", kWarn, kHealth,
  "A kernel's timestamps end before they start.",
  "Distrust the durations in this profile, and record it again with a current ROCm and firmware.")
