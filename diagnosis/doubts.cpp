#include "diagnosis/doubts.hpp"

#include <re2/re2.h>

#include <algorithm>

#include "core/base/text.hpp"

namespace gpuqual::diagnosis {
namespace {

// What an input is shows in its first lines, and looking costs time.
constexpr uint64_t kLinesForForm = 2000;

bool says(std::string_view text, const RE2& wording) {
  return RE2::PartialMatch({text.data(), text.size()}, wording);
}

std::string quote_doubt(std::string_view line) {
  constexpr size_t kLongestQuote = 240;
  return printable(clipped(line, kLongestQuote));
}

bool is_kernel_entry(std::string_view line) {
  static const RE2 kEntry(
      R"(\d\d:\d\d:\d\d\S* (\S+ )?kernel: |\[ *\d+\.\d+\] |Linux version \d|_TRANSPORT"\W+kernel|)"
      R"(\[\S+ \S+ +\d+ \d\d:\d\d:\d\d \d{4}\] |\b\w+ [0-9a-f]{4}:[0-9a-f]{2}:[0-9a-f]{2}\.\d: )",
      RE2::Latin1);
  return says(line, kEntry);
}

// The output of a job, a test runner or a service, whether or not it names a GPU.
bool is_programs_output(std::string_view line) {
  static const RE2 kOutput(
      R"(\d\d:\d\d:\d\d\S* \S+ [\w.-]+(\[\d+\])?: |\b(INFO|DEBUG|WARNING)\b|\bPASS(ED)?\b|)"
      R"(Test +#\d|\[ RUN +\]|\d passed|tests passed|\[rank ?\d|ROCk module|)"
      R"((?i:\b(epoch|step|iter|iteration|loss)[ :=]+\d|\bGPU ?[\[#:]?\d|nccl|cuda|\d ?[GMT](i?B|Bytes|FLOPS?)/s))",
      RE2::Latin1);
  return says(line, kOutput);
}

bool is_programs_end(std::string_view line) {
  static const RE2 kEnd(R"(Traceback \(most recent|[a-z](Error|Exception): |Segmentation fault|)"
                        R"(\(core dumped\)|terminate called)",
                        RE2::Latin1);
  return says(line, kEnd);
}

// These count wherever they stand, and whatever else their line says.
bool is_sure_trouble(std::string_view line) {
  static const RE2 kTrouble(
      // How a job ends.
      R"(^RuntimeError: |exited on signal \d|Caught signal \d|exited with non-zero status|)"
      R"(Floating point exception|GPU core ?dump|(exit code |exit status )(13[2-9]|-\d)|)"
      R"(Sending process \d+ closing signal|runner terminated|Engine iteration timed out|)"
      // The verdicts of tests and tools.
      R"((^|[=,] )[1-9]\d* failed(,| in )|Out of bounds values : [1-9]|\bpass: FALSE|)"
      R"(UNCORRECTABLE_COUNT: [1-9]|\bUMC +ENABLED +\d+ +[1-9]|\bloss[ :=]+(?i:nan)\b|)"
      R"(Returned hipError(IllegalAddress|OutOfMemory|Unknown|ECC)|Fail allocation|)"
      R"(\.(cpp|cc|hip):\d+: Failure$|)"
      R"(NCCL WARN Duplicate GPU|Unknown header type 7f|\[AMD/ATI\].*\(rev ff\)|)"
      // A debugger's stack in the runtime, and the kernel.
      R"(^#\d+ .*(rocr::|libhsa-runtime|libamdhip)|Kernel panic - |Fence fallback timer expired|)"
      R"((segfault at|traps:) .* in lib(amdhip|hsa-runtime|rccl|rocblas|MIOpen)|)"
      R"(IH ring buffer overflow|Unable to locate a BIOS ROM|Resetting wave fronts)",
      RE2::Latin1);
  return says(line, kTrouble);
}

bool is_plain_error(std::string_view line, bool is_drivers) {
  static const RE2 kError(
      R"(\b(ERROR|Error|FATAL|CRITICAL|FAIL|Aborted|Killed)\b|HSA_STATUS_ERROR|hipError[A-Z]|)"
      R"((?i:(error|exception|fatal|failure|panic)\W? ?:|\bfailed\b|\bfail(s|ure)? (to|at|in)\b|)"
      R"(fatal error|bus error|\berror (while|code|in|occurred|-?\d+\b)|timed out|illegal instruction|)"
      R"(\b(hangs|freezes|crashes)\b|out of memory|permission denied|no such file|command not found|cannot open))",
      RE2::Latin1);
  static const RE2 kDriversError(R"((?i)\b(error|timeout|hang|hung|illegal|unrecoverable)\b)",
                                 RE2::Latin1);
  return is_programs_end(line) || says(line, kError) || (is_drivers && says(line, kDriversError));
}

bool is_routine(std::string_view line) {
  static const RE2 kRoutine(
      // Counts of zero, figures, and what a program itself calls no error.
      R"((?i:\b(0|no|zero|without) (\w+ ){0,2}(errors?|fail)|(errors?|failed|failures?)\W+(0|none)\b|)"
      R"(error\W+\d+(\.\d|e-))|\b(INFO|DEBUG|Info|PASSED|Passed)\b|(?i:warning)|\[ +(RUN|OK) +\]|)"
      R"(^ *Start +\d+: |:[34]:\w+\.cpp|)"
      // What healthy machines print.
      R"(amdgpu\.ids: No such file|module verification failed|error containment capabilities|)"
      R"(command line: |Modules linked in|LOAD_TA|vendor infoframe|REG_WAIT timeout|EDID|)"
      R"(\b(dc|dcn\d*|dm|dmub|amdgpu_dm)_\w+|detect any CPU devices)",
      RE2::Latin1);
  if (line.find("Returned hipSuccess") != line.npos) return true;  // as hipGetLastError does
  return !is_programs_end(line) && says(line, kRoutine);
}

// If a pattern of the line gives no finding, that is because the input shows it to be harmless.
bool is_accounted_for(const LineMatcher& matcher) {
  return std::ranges::any_of(matcher.patterns(), [](const LogPattern* pattern) {
    return !pattern->only_with && pattern->unless != Clue::kNvidia;
  });
}

}  // namespace

void Doubts::add(const LogLine& line, const LineMatcher& matcher) {
  if (matcher.has(Clue::kNoEntry)) return;
  if (matcher.has(Clue::kUnread)) {
    if (!unread_notice_) unread_notice_ = quote_doubt(line.text);
    return;
  }
  ++entries_;
  note_form(line, matcher.clues());
  note_test(line.text);
  if (matcher.has(Clue::kAlarming) && !error_) note_error(line, matcher);
}

void Doubts::note_form(const LogLine& line, Clues clues) {
  has_trace_text_ = has_trace_text_ || clues.has(Clue::kTraceText);
  if (has_kernel_entry_) return;
  const bool looks = entries_ <= kLinesForForm;
  has_kernel_entry_ =
      line.priority || clues.has(Clue::kGpu) || (looks && is_kernel_entry(line.text));
  is_familiar_ = is_familiar_ || clues.has_any({Clue::kDriver, Clue::kRocm}) ||
                 (looks && is_programs_output(line.text));
}

void Doubts::note_test(std::string_view line) {
  if (line.starts_with("[ RUN      ] ")) {
    unfinished_test_ = quote_doubt(line);
  } else if (unfinished_test_) {
    // A test's output need not end its line.
    static const RE2 kEnd(R"(\[ +(OK|SKIPPED|FAILED|PASSED) +\])", RE2::Latin1);
    if (says(line, kEnd)) unfinished_test_.reset();
  }
}

void Doubts::note_error(const LogLine& line, const LineMatcher& matcher) {
  if (matcher.has(Clue::kHarmless) || is_accounted_for(matcher)) return;
  if (is_sure_trouble(line.message)) {
    error_ = quote_doubt(line.text);
    return;
  }
  const bool is_drivers = matcher.clues().has_any({Clue::kDriver, Clue::kHostDriver});
  const bool counts =
      is_drivers || matcher.has(Clue::kRocm) || (!line.is_stamped && is_programs_end(line.message));
  if (!counts && (has_kernel_entry_ || other_error_)) return;
  if (!is_plain_error(line.message, is_drivers) || is_routine(line.message)) return;
  (counts ? error_ : other_error_) = quote_doubt(line.text);
}

std::optional<std::string> Doubts::why_no_answer(
    const std::optional<std::string>& cut_report) const {
  const std::string unknown = "it has an error of no known kind: ";
  if (unread_notice_ && !has_kernel_entry_) {
    return "it has no kernel log, and says: " + *unread_notice_;
  }
  if (entries_ == 0) return "it has no entries";
  if (error_) return unknown + *error_;
  if (other_error_ && !has_kernel_entry_) return unknown + *other_error_;
  if (cut_report) return "it lacks the call trace that belongs to: " + quote_doubt(*cut_report);
  if (unfinished_test_) return "it ends within a test, which may have hung: " + *unfinished_test_;
  if (has_trace_text_) return "it has pieces of a profiler's trace; give the whole file, by itself";
  if (has_kernel_entry_ || is_familiar_) return std::nullopt;
  return "it does not look like a kernel log, a GPU program's output or a trace";
}

}  // namespace gpuqual::diagnosis
