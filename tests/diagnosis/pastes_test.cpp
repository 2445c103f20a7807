// What programs and other tools print, the kernel's call traces, and input that gives no answer.
#include <gmock/gmock.h>

#include "diagnosis/log_scanner.hpp"
#include "tests/diagnosis/support.hpp"

namespace gpuqual::diagnosis {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::Not;

std::vector<std::string> found_in(const std::string& text) {
  return labels(diagnose_bytes(text).findings());
}

TEST(SamplePastes, GiveTheirKindsAndGpu) {
  const std::string pastes = kTestData + "pastes/";
  const auto table = read_table(pastes + "expected.tsv");
  ASSERT_EQ(table.size(), 1 + 33);
  for (auto row = table.begin() + 1; row != table.end(); ++row) {
    const std::string &file = row->at(0), &kinds = row->at(1), &pci = row->at(2);
    std::vector<std::string> wanted = split(kinds == "none" ? "" : kinds, ",");
    for (std::string& label : wanted) label += pci == "-" ? "" : "@" + pci;
    const std::string text = read_file(pastes + file);
    for (const std::string& bytes :
         {text, gzip(text), "\ufeff" + join(split(text, "\n"), "\r\n")}) {
      const Diagnosis result = diagnose_bytes(bytes);
      EXPECT_THAT(labels(result.findings()), testing::UnorderedElementsAreArray(wanted)) << file;
      EXPECT_EQ(result.status, wanted.empty() ? 0 : 1) << file;
    }
  }
}

TEST(Pastes, AreQuietWhereAnotherLineShowsThatAllIsWell) {
  const std::pair<std::string, std::string> cases[] = {
      {"ERROR:root:Driver not initialized (amdgpu not found in modules)\n", "  Name:      gfx1100"},
      {"NCCL WARN Missing \"iommu=pt\" from kernel command line\n",
       "[    1.5] iommu: Default domain type: Passthrough"},
      {read_file(kTestData + "pastes/38.txt"),
       "WARNING: AMD GPU device(s) is/are in a low-power state. Check power "
       "control/runtime_status"}};
  for (const auto& [alarm, reassurance] : cases) {
    EXPECT_EQ(diagnose_bytes(alarm).status, 1) << alarm;
    EXPECT_EQ(diagnose_bytes(alarm + reassurance).status, 0) << alarm;
  }
}

TEST(Pastes, GiveAVagueErrorOnlyIfNothingExplainsIt) {
  const std::string vague = "RuntimeError: HIP error: invalid argument\n";
  EXPECT_THAT(found_in(vague), ElementsAre("runtime-error"));
  EXPECT_THAT(found_in(vague + "Memory access fault by GPU node-2"), ElementsAre("page-fault"));
  EXPECT_THAT(found_in("NUMA auto balancing enabled\n" + vague),
              ElementsAre("numa-balancing", "runtime-error"));
}

TEST(Pastes, DecideNoRun) {
  LogScanner scanner;
  scanner.feed("HIP error: invalid argument\n1/1 Test #1: t ...***Timeout 9.0 sec");
  EXPECT_THAT(scanner.findings(), IsEmpty());
}

TEST(Pastes, GetAdviceThatFitsThem) {
  const auto advice = [](const std::string& log) {
    return diagnose_bytes(log).findings().back().advice;
  };
  EXPECT_THAT(advice(read_file(kTestData + "pastes/36.txt")), HasSubstr("HSA_XNACK=1"));
  const std::string failed = "amdgpu 0000:03:00.0: amdgpu: PSP resume failed\n";
  EXPECT_THAT(advice(failed), Not(HasSubstr("runpm")));
  EXPECT_THAT(advice("amdgpu: Using BACO for runtime pm\n" + failed), HasSubstr("amdgpu.runpm=0"));
}

TEST(CallTraces, CountOnlyWithAHeaderAndALiveFrameInTheDriver) {
  const std::string stuck = "[1.0] INFO: task python3:911 blocked for more than 122 seconds.\n";
  const std::string oops =
      "[1.0] BUG: kernel NULL pointer dereference\n[1.0] Oops: 0000 [#1] SMP\n";
  const std::string ours = "[1.1]  kfd_process_notifier_release+0x1c/0x90 [amdgpu]\n";
  const std::string others = "[1.1]  nfs_wait_bit_killable+0x11/0x70 [nfs]\n";
  EXPECT_THAT(found_in(stuck + others + ours), ElementsAre("driver-hang"));
  EXPECT_THAT(found_in(oops + ours + stuck + ours), ElementsAre("driver-crash", "driver-hang"));
  EXPECT_THAT(diagnose_bytes(oops + ours).findings().at(0).message,
              "[1.0] BUG: kernel NULL pointer dereference ... "
              "kfd_process_notifier_release+0x1c/0x90 [amdgpu]");
  const std::vector<std::string> logs = {
      ours, oops + "[1.0] Modules linked in: amdgpu(OE) amdttm(OE)\n" + others,
      stuck + others + "[1.1]  ? amdgpu_drm_ioctl+0x4e/0x90 [amdgpu]\n",
      stuck + others + "[1.2]  </TASK>\n" + ours};
  for (const std::string& log : logs) {
    EXPECT_EQ(diagnose_bytes(log).status, 0) << log;
  }
  EXPECT_THAT(diagnose_bytes(stuck).at("/incomplete"), HasSubstr("lacks the call trace"));
}

TEST(CallTraces, OfAWarningOnlyWarn) {
  const std::string start = "[1.0] WARNING: CPU: 3 PID: 9 at drivers/gpu/drm/amd/";
  EXPECT_EQ(diagnose_bytes(start + "amdkfd/kfd_svm.c:9 svm_range_free+0x1/0x9 [amdgpu]")
                .findings()
                .at(0)
                .severity,
            Severity::kWarn);
  EXPECT_EQ(diagnose_bytes(start + "display/dc/dc.c:9 dc_link_x+0x1/0x9 [amdgpu]").status, 0);
}

TEST(NoAnswer, ForAnErrorOfNoKnownKind) {
  for (const std::string text :
       {"epoch 1\nTraceback (most recent call last):\nValueError: bad shape",
        "Segmentation fault (core dumped)", "MIOpen(HIP): Error [Init] something new",
        "step 4\nsrun: error: n1: task 0: Exited with exit code 1",
        "torch.OutOfMemoryError: CUDA out of memory. Tried to allocate 2.00 GiB.",
        "[    1.000000] amdgpu 0000:03:00.0: amdgpu: KIQ enable failed",
        "[    1.000000] [drm:amdgpu_new_thing [amdgpu]] *ERROR* never seen before",
        "[    1.000000] Linux version 6.8.0\nRuntimeError: something else",
        "./a.out: error while loading shared libraries: libamdhip64.so.6"}) {
    const Diagnosis result = diagnose_bytes(text, false);
    EXPECT_EQ(result.status, 3) << text;
    EXPECT_THAT(result.output, HasSubstr("an error of no known kind")) << text;
  }
}

TEST(NoAnswer, ForAJobOrAToolThatEndsBadlyInOtherWords) {
  for (const std::string line :
       {"===== 1 failed, 200 passed, 3 warnings in 12.1s =====",
        "mpirun noticed that process rank 3 with PID 0 on node n1 exited on signal 6",
        "[n1:4411 :0:4411] Caught signal 11 (SIGSEGV: address not mapped)",
        "[   13.345678] RuntimeError: the communicator was aborted on rank 3", "step 5 loss nan",
        "[RESULT] [ 1234.5] [action_1] [GPU:: 28851] pass: FALSE", "TOTAL_UNCORRECTABLE_COUNT: 12",
        "!!! Unknown header type 7f",
        ":3:hip_device.cpp :615 : 1 us: hipDeviceSynchronize: Returned hipErrorIllegalAddress :",
        "#1  0x00007f in hipStreamSynchronize () from /opt/rocm/lib/libamdhip64.so.6",
        "[ RUN      ] Gemm.Large",
        "[  812.3] python3[44]: segfault at 0 ip 7f1c sp 7ffc error 4 in libamdhip64.so.6[7f+40]",
        "My MI250 job freezes after an hour.",
        "[  812.300000] [drm] Fence fallback timer expired on ring sdma0"}) {
    EXPECT_EQ(diagnose_bytes("step 4 loss 0.3\n" + line).status, 3) << line;
  }
}

TEST(NoAnswer, ForWhatIsNoLog) {
  const std::string refused =
      "[2025-03-10T11:12:15.357Z] + dmesg\n"
      "[2025-03-10T11:12:15.358Z] dmesg: read kernel buffer failed: Operation not permitted";
  for (const std::string& text : std::vector<std::string>{
           "Dear all,\nthe meeting is on Monday.\n", "name,age\nann,3\n",
           "<html><body>Sign in</body>", "amdgpu" + std::string(300, '\1'),
           "$ cat trace.csv\n" + read_file(kTestData + "pastes/51.csv"), refused}) {
    EXPECT_EQ(diagnose_bytes(text).status, 3) << text;
  }
}

TEST(NoAnswer, IsNotForHealthyOutput) {
  for (const std::string text :
       {"epoch 1 loss 0.31\nmax error: 1.2e-07\n0 errors",
        "1/1 Test #1: ErrorPaths ..  Passed  0.1 sec\n100% tests passed, 0 tests failed out of 1",
        "[ RUN      ] A.B\n[       OK ] A.B (1 ms)",
        ":3:hip_error.cpp :36: 1 us: hipGetLastError: Returned hipSuccess :",
        "-- Building for GPU arch: gfx90a", "GPU 0\nTOTAL_UNCORRECTABLE_COUNT: 0",
        "1/1 Test #1: Unit_hipErrorNoDevice ....   Passed    0.1 sec",
        "n1:7:7 [0] NCCL INFO Failed to open libibverbs.so[.1]",
        "/opt/amdgpu/share/libdrm/amdgpu.ids: No such file or directory",
        "[    9.100000] amdkcl: module verification failed: signature and/or required key missing",
        "[    0.400000] ACPI Error: AE_NOT_FOUND\n[    9.200000] amdgpu: Topology: Add CPU node"}) {
    EXPECT_EQ(diagnose_bytes(text).status, 0) << text;
  }
}

}  // namespace
}  // namespace gpuqual::diagnosis
