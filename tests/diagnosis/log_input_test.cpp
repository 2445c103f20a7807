// The command on the sample logs, in each form that people save them, and on unusable input.
#include <fcntl.h>
#include <fmt/format.h>
#include <gmock/gmock.h>
#include <unistd.h>

#include <random>
#include <set>

#include "diagnosis/input.hpp"
#include "tests/diagnosis/support.hpp"

namespace gpuqual::diagnosis {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

const std::string kReset = "amdgpu 0000:03:00.0: amdgpu: GPU reset begin!";
const auto kFoundReset = ElementsAre("gpu-reset@0000:03:00.0");

std::string replaced(std::string text, std::string_view from, std::string_view to) {
  for (size_t at = text.find(from); at != text.npos; at = text.find(from, at + to.size())) {
    text.replace(at, from.size(), to);
  }
  return text;
}

std::string prefixed(const std::string& log, const std::string& prefix) {
  return prefix + replaced(log, "\n", "\n" + prefix);
}

// Each byte as a character of that many bytes.
std::string widened(std::string_view text, size_t width, bool big_endian) {
  std::string wide(text.size() * width, '\0');
  for (size_t i = 0; i < text.size(); ++i) wide[i * width + (big_endian ? width - 1 : 0)] = text[i];
  return wide;
}

std::vector<std::pair<std::string, std::string>> forms_of(const std::string& log) {
  const size_t half = log.size() / 2;
  return {
      {"as written", log},
      {"CRLF", replaced(log, "\n", "\r\n")},
      {"CR", replaced(log, "\n", "\r")},
      {"no last line end", log.substr(0, log.size() - 1)},
      {"BOM", "\ufeff" + log},
      {"UTF-16LE", "\xff\xfe" + widened(log, 2, false)},
      {"UTF-16BE", "\xfe\xff" + widened(log, 2, true)},
      {"UTF-16BE without a BOM", widened(log, 2, true)},
      {"UTF-32LE", widened("\xff", 4, false).replace(1, 1, "\xfe") + widened(log, 4, false)},
      {"colour", replaced(replaced(log, " ", "\x1b[0m \x1b[1;31m"), "GPU", "\x1b[KGPU\x1b(B")},
      {"Jenkins", prefixed(log, "[2025-03-10T11:12:15.357Z] ")},
      {"quoted", prefixed(log, "> ")},
      {"no-break spaces", replaced(log, " ", "\u00a0")},
      {"bad bytes", prefixed(log, "\xff\xc3 ")},
      {"NULs from a crash", std::string(4096, '\0') + log},
      {"gzip", gzip(log)},
      {"gzip in two members", gzip(log.substr(0, half)) + gzip(log.substr(half))},
      {"gzip of UTF-16", gzip(widened(log, 2, false))},
      {"journalctl -o json", R"({"MESSAGE":")" + replaced(log, "\n", "\"}\n{\"MESSAGE\":\"")},
      {"after a line of JSON", "{\"step\": 1}\n" + log},
  };
}

TEST(SampleLogs, GiveTheirKindsAndGpuInEveryForm) {
  const std::string logs = kTestData + "logs/";
  const auto table = read_table(logs + "expected.tsv");
  ASSERT_EQ(table.size(), 1 + 36);
  for (auto row = table.begin() + 1; row != table.end(); ++row) {
    const std::string &file = row->at(0), &kinds = row->at(1), &pci = row->at(2);
    std::vector<std::string> wanted = split(kinds == "none" ? "" : kinds, ",");
    for (std::string& label : wanted) label += pci == "-" ? "" : "@" + pci;
    for (const auto& [form, bytes] : forms_of(read_file(logs + file))) {
      SCOPED_TRACE(testing::Message() << file << ", " << form);
      const Diagnosis result = diagnose_bytes(bytes);
      EXPECT_THAT(labels(result.findings()), testing::UnorderedElementsAreArray(wanted));
      EXPECT_EQ(result.status, wanted.empty() ? 0 : 1);
    }
  }
}

TEST(LogInput, ComesFromStandardInputForADash) {
  const ScratchFile file(gzip(kReset));
  const int saved = dup(STDIN_FILENO);
  const int fd = open(file.path().c_str(), O_RDONLY);
  dup2(fd, STDIN_FILENO);
  const Diagnosis result = diagnose_path("-");
  dup2(saved, STDIN_FILENO);
  close(fd);
  close(saved);
  EXPECT_THAT(labels(result.findings()), kFoundReset);
}

TEST(LogInput, ALineAcrossTwoBlocksCountsOnce) {
  const auto findings = diagnose_bytes(std::string(Input::kBlockBytes - 35, '\n') + kReset + "\n.");
  EXPECT_EQ(findings.findings().at(0).message, kReset);
}

TEST(LogInput, AVeryLongLineIsSearchedThroughoutAndQuotedAtTheMatch) {
  const std::string before(2 * Input::kBlockBytes - 35, '.');
  const auto findings = diagnose_bytes(before + kReset + before).findings();
  ASSERT_THAT(labels(findings), kFoundReset);
  EXPECT_THAT(findings[0].message, HasSubstr(kReset));
  EXPECT_LT(findings[0].message.size(), 500);
}

TEST(LogInput, ALongLineIsQuotedInWholeCharacters) {
  std::string euros;
  for (int i = 0; i < 200; ++i) euros += "€";
  for (const std::string gap : {" ", "  ", "   "}) {
    const auto findings =
        diagnose_bytes(fmt::format("{0}{1}{2}{1}{0}", euros, gap, kReset)).findings();
    ASSERT_THAT(labels(findings), kFoundReset);
    EXPECT_THAT(findings[0].message, HasSubstr("...€"));
    EXPECT_THAT(findings[0].message, HasSubstr("€..."));
  }
}

TEST(LogInput, Utf16KeepsCharactersOfTwoUnits) {
  const std::string log = "\xff\xfe" + widened(kReset, 2, false) + std::string("\x3d\xd8\x25\xdd");
  EXPECT_EQ(diagnose_bytes(log).findings().at(0).message, kReset + "\U0001f525");
}

TEST(LogInput, UnusableInputIsRefusedWithItsCause) {
  std::mt19937 random(1);
  std::string noise(4096, '\0');
  for (char& c : noise) c = static_cast<char>(random());
  const std::string packed = gzip(kReset);
  const std::pair<std::string, std::string> cases[] = {
      {"", "is empty"},
      {"\ufeff \r\n", "is empty"},
      {gzip(""), "is empty"},
      {noise, "is a binary file"},
      {std::string(100, '\0'), "is a binary file"},
      {"\177ELF" + kReset, "is a binary file"},
      {"\x28\xb5\x2f\xfd....", "zstd -dc"},
      {packed.substr(0, 10), "is truncated"},
      {packed.substr(0, packed.size() - 8) + "12345678", "is corrupt"},
  };
  for (const auto& [bytes, cause] : cases) {
    const Diagnosis result = diagnose_bytes(bytes);
    EXPECT_THAT(result.error, HasSubstr(cause));
    EXPECT_EQ(result.output, "");
  }
  EXPECT_THAT(diagnose_path(kTestData).error, HasSubstr("is a directory"));
  EXPECT_THAT(diagnose_path(kTestData + "absent").error, HasSubstr("absent cannot be opened"));
}

TEST(LogInput, ThatShowsNoLogIsNoAnswer) {
  for (const std::string text :
       {"dmesg: read kernel buffer failed: Operation not permitted\n",
        "$ dmesg | grep amdgpu\r\ndmesg: Lesen des Kernelpuffers ist fehlgeschlagen\r\n",
        "n01: dmesg: klogctl: Operation not permitted", "-- No entries --\n",
        ("Hint: You are currently not seeing messages from other users and the system.\n"
         "      Pass -q to turn off this notice.\n"),
        "-- Logs begin at Mon 2026-03-02 08:00:01 UTC, end at Mon 2026-03-02 09:00:00 UTC. --\n",
        "-- Boot 0123abcd --\n", "No journal files were opened due to insufficient permissions.",
        "sudo: a password is required", "bash: journalctl: command not found",
        "cat: /var/log/kern.log: Permission denied",
        "tail: cannot open '/var/log/messages' for reading: No such file or directory",
        "\x1b[0m"}) {
    const Diagnosis result = diagnose_bytes(text, false);
    EXPECT_EQ(result.status, 3) << text;
    EXPECT_THAT(result.output, testing::StartsWith("No answer: ")) << text;
  }
  EXPECT_THAT(diagnose_bytes("-- No entries --").at("/incomplete"), HasSubstr("No entries"));
}

TEST(LogInput, ThatWasReadAtTheSecondTryIsAnAnswer) {
  const std::string refusal = "dmesg: read kernel buffer failed: Operation not permitted\n";
  EXPECT_EQ(diagnose_bytes(refusal + "[    0.000000] Linux version 6.8.0\n").status, 0);
  EXPECT_EQ(diagnose_bytes(refusal + kReset).status, 1);
  EXPECT_EQ(diagnose_bytes("-- Boot 0123abcd --\nLinux version 6.8.0\n").status, 0);
}

TEST(LogInput, CutGzipGivesTheFindingsBeforeTheCutAndNoAllClear) {
  std::string rest;
  for (int line = 0; line < 500; ++line) rest += fmt::format("nfs: server fs{} OK\n", line * line);
  const auto cut = [](const std::string& log) {
    const std::string packed = gzip(log);
    return packed.substr(0, packed.size() / 2);
  };
  EXPECT_THAT(labels(diagnose_bytes(cut(kReset + "\n" + rest)).findings()), kFoundReset);
  const Diagnosis early = diagnose_bytes(cut(kReset + "\n" + rest), false);
  EXPECT_EQ(early.status, 1);
  EXPECT_THAT(early.output, HasSubstr("1 finding, but it is cut short"));
  const Diagnosis late = diagnose_bytes(cut(rest + kReset), false);
  EXPECT_EQ(late.status, 3);
  EXPECT_THAT(late.output, HasSubstr("No answer: it is cut short"));
}

// As a terminal does it, or at the last space that fits, as a mail program does.
std::string wrapped_at(size_t width, bool at_space, const std::string& log) {
  std::string text;
  for (std::string line : split(log, "\n")) {
    while (line.size() > width) {
      const size_t space = at_space ? line.rfind(' ', width) : line.npos;
      const bool has_space = space != line.npos && space > 0;
      text += line.substr(0, has_space ? space : width) + '\n';
      line.erase(0, has_space ? space + 1 : width);
    }
    text += line + '\n';
  }
  return text;
}

TEST(WrappedLogs, GiveTheKindsOfTheWholeOnes) {
  const auto kinds_in = [](const std::string& log) {
    std::set<std::string> kinds;
    for (const Finding& finding : diagnose_bytes(log).findings()) kinds.insert(finding.kind);
    return kinds;
  };
  for (int number = 1; number <= 36; ++number) {
    const std::string log = read_file(fmt::format("{}logs/log-{:02}.txt", kTestData, number));
    const std::set<std::string> whole = kinds_in(log);
    for (const size_t width : {72, 80, 100}) {
      for (const bool at_space : {false, true}) {
        EXPECT_EQ(kinds_in(wrapped_at(width, at_space, log)), whole)
            << number << " at " << width << (at_space ? ", between words" : "");
      }
    }
  }
}

TEST(WrappedLogs, NameTheGpuAndCountTheLineOnce) {
  const std::string other = "amdgpu 0000:83:00.0: amdgpu: SMU is resumed\n";
  for (const char* rest : {" re\nset begin!", " reset\n    begin!", " reset begin\n!"}) {
    for (const char* stamp : {"", "[ 12.5] "}) {
      const std::string start = stamp + std::string("amdgpu 0000:03:00.0: amdgpu: GPU");
      const auto findings = diagnose_bytes(other + start + rest).findings();
      ASSERT_THAT(labels(findings), kFoundReset) << stamp << rest;
      EXPECT_THAT(findings[0].message, testing::Not(HasSubstr("such lines")));
    }
  }
}

TEST(WrappedLogs, LendNoEntryTheDriverOfTheOneBefore) {
  const std::string healthy = "amdgpu 0000:03:00.0: amdgpu: SMU is resumed\n";
  EXPECT_EQ(diagnose_bytes(healthy + "i915: GPU reset failed").status, 0);
  EXPECT_EQ(diagnose_bytes("Mar 20 14:43:37 n1 kernel: " + healthy +
                           "Mar 20 14:43:38 n1 agent[7]: GPU reset failed")
                .status,
            0);
}

TEST(TextOutput, NamesKindGpuEvidenceAndNextStep) {
  EXPECT_EQ(diagnose_bytes(kReset, false).output,
            "fail: gpu-reset on 0000:03:00.0\n"
            "  meaning   A reset of the whole GPU began, which ends every job on it.\n"
            "  evidence  amdgpu 0000:03:00.0: amdgpu: GPU reset begin!\n"
            "  next      A reset is a consequence: look for its cause with `sudo dmesg | "
            "gpuqual diagnose -`. Run\n"
            "            `sudo gpuqual run` before giving the GPU more work; a pass clears this "
            "finding.\n"
            "\n"
            "1 finding.\n");
}

TEST(TextOutput, PassesNoControlCharacterOn) {
  const std::string log = "M\u00e4r \x1b]0;title\a" + kReset + " \b\xc2\x9b\xff";
  EXPECT_THAT(diagnose_bytes(log, false).output,
              HasSubstr("  M\u00e4r " + kReset + " \ufffd\ufffd\ufffd\n"));
}

TEST(TextOutput, StaysPrintableWhateverDamageALogHas) {
  const std::string log = read_file(kTestData + "logs/log-11.txt");
  std::mt19937 random(2);
  for (int round = 0; round < 200; ++round) {
    std::string damaged = log;
    for (int i = 0; i < 30; ++i) damaged[random() % log.size()] = static_cast<char>(random());
    const Diagnosis result = diagnose_bytes(damaged, false);
    ASSERT_NE(result.status, 2) << result.error;
    for (const std::string& line : split(result.output, "\n")) ASSERT_EQ(line, printable(line));
  }
}

}  // namespace
}  // namespace gpuqual::diagnosis
