#include "runner/bundle/redactor.hpp"

#include <gtest/gtest.h>

namespace gpuqual::bundle {
namespace {

std::string after_learning(const std::string& text) {
  Redactor redactor;
  redactor.learn(text);
  return redactor.redacted(text);
}

TEST(Redactor, ReplacesWhatItsFormOrContextGivesAway) {
  const std::pair<std::string, std::string> cases[] = {
      {"from 10.1.20.3:29500 to 10.1.20.4.", "from address-1:29500 to address-2."},
      {"[fe80::1ff:fe23:4567:890a%ib0] 2001:db8:0:0:0:0:2:1", "[address-1%ib0] address-2"},
      {"link/ether 3C:EC:EF:01:02:0a", "link/ether address-1"},
      {"/home/Maria/x and MARIA's job", "/home/user-1/x and user-1's job"},
      {"rack7:55:55 [0] NCCL INFO RACK7.hpc.site.edu", "host-1:55:55 [0] NCCL INFO host-1"},
      {"run --api-key abc123xyz; sent abc123xyz", "run --api-key secret-1 sent secret-1"},
      {"HF_TOKEN='a b'\\''c' x", "HF_TOKEN='secret-1' x"},
      {"https://bob:pa55word@git.corp.net/x", "https://user-1:secret-1@host-1/x"},
      {"*** JOB 44 ON rack7 CANCELLED", "*** JOB 44 ON host-1 CANCELLED"},
      {"rank 3 with PID 0 on node rack7 exited", "rank 3 with PID 0 on node host-1 exited"},
      {"  host      : rack7", "  host      : host-1"},
      {"[rack7:44110] *** Process received", "[host-1:44110] *** Process received"},
      {"#  Rank  0 Pid  123 on   rack7 device", "#  Rank  0 Pid  123 on   host-1 device"},
      {"srun -w rack[01-04,9]", "srun -w host-1"},
      {"/tmp/pytest-of-maria/x", "/tmp/pytest-of-user-1/x"},
      {"Serial Number: 692251001124", "Serial Number: serial-1"},
      {"Uuid: GPU-3c6ef372fe94f82a", "Uuid: GPU-serial-1"}};
  for (const auto& [text, wanted] : cases) EXPECT_EQ(after_learning(text), wanted);
}

TEST(Redactor, LeavesEvidenceAlone) {
  for (const std::string text :
       {"amdgpu 0000:03:00.0: ring kiq_0.2.1.0 uses VM inv eng 11 at 12:30:45",
        "vbios 022.040.003.042, libamdhip64.so.5.2.21153.1, c10::Error, std::bad_alloc",
        "--max-tokens 4096 --tokenizer gpt2 AMD_SERIALIZE_KERNEL=3 serialized 123456",
        "https://rocm.docs.amd.com/en/latest, ioctl@GLIBC_2.2.5"}) {
    EXPECT_EQ(after_learning(text), text);
  }
}

TEST(Redactor, KnowsAValuesOtherSpellings) {
  Redactor redactor;
  redactor.add(Private::kSecret, "p&ss\"w<rd");
  redactor.add(Private::kSerial, "00ff00ff00ff00ff");
  redactor.add(Private::kHost, "vm.lab.site.org");
  EXPECT_EQ(redactor.redacted(R"(p&ss\"w<rd p&amp;ss&quot;w&lt;rd p&#38;ss&#34;w&#60;rd)"),
            "secret-1 secret-1 secret-1");
  EXPECT_EQ(redactor.redacted("0xFF00FF00FF00FF 71777214294589695"), "0xserial-1 serial-1");
  EXPECT_EQ(redactor.redacted("x p&ss\"w…, 00ff00f…"), "x secret-1…, serial-1…");
  EXPECT_EQ(redactor.redacted("VM, nvme, VM_L2"), "host-1, nvme, VM_L2");
}

}  // namespace
}  // namespace gpuqual::bundle
