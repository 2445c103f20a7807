#include <fmt/format.h>

#include "runner/manual/manual.hpp"

namespace gpuqual::manual {
namespace {

constexpr const char* kManOpening = R"(.TH GPUQUAL 1 "" "gpuqual )" GPUQUAL_VERSION R"("
.nh
.ad l
.SH NAME
gpuqual \- validate the AMD GPUs of a node
.SH SYNOPSIS
\fBgpuqual\fR \fICOMMAND\fR [\fIOPTION\fR...]
.br
\fBgpuqual\fR \fB\-\-help\fR | \fB\-\-version\fR
.SH DESCRIPTION
gpuqual tells whether a node with AMD GPUs is fit to deploy, and what makes it hang.
Its checks run HIP kernels with XNACK on and off and across power states,
and verify and time every result.
.PP
A \fINODE\fR is [\fIN\fRx]\fISKU\fR, where \fIN\fR counts packages as bought:
4xmi250 is eight GPUs.
A virtual node needs no GPU, and says nothing about this machine's hardware.
.SH COMMANDS
)";

constexpr const char* kManClosing = R"(.SH EXIT STATUS
.TP
0
Pass, or nothing was found.
.TP
1
Fail, or something was found.
.TP
2
Bad arguments, or a file that cannot be read or written.
.TP
3
Inconclusive: nothing failed, but something could not run.
.SH SEE ALSO
\fBctest\fR(1), and the manual in \fIshare/doc/gpuqual\fR under the installation's prefix.
)";

// Plain ASCII, so that what is copied from the page works in a shell.
std::string roff(const std::string& text) {
  std::string escaped = text.starts_with('.') ? "\\&" : "";
  for (const char letter : text) {
    switch (letter) {
      case '\\':
        escaped += "\\e";
        break;
      case '-':
        escaped += "\\-";
        break;
      case '\'':
        escaped += "\\(aq";
        break;
      case '`':
        escaped += "\\(ga";
        break;
      case '~':
        escaped += "\\(ti";
        break;
      case '\n':
        escaped += ' ';
        break;
      default:
        escaped += letter;
    }
  }
  return escaped;
}

std::string man_term(const Option& option) {
  const std::string value = fmt::format("\\fI{}\\fR", roff(option.value));
  if (option.is_positional()) return value + (option.repeats ? "..." : "");
  return fmt::format("\\fB{}\\fR{}", roff(option.name), option.value.empty() ? "" : " " + value);
}

std::string man_section(const Command& command) {
  std::string text = fmt::format(".SS gpuqual {}\n{}\n", roff(command.name), roff(command.purpose));
  for (const Option& option : command.options) {
    if (option.name == "--help") continue;
    text += fmt::format(".TP\n{}{}\n{}\n", man_term(option),
                        option.required && !option.is_positional() ? " (required)" : "",
                        roff(option.purpose));
  }
  text += ".PP\nExamples:\n.RS\n.nf\n";
  for (const std::string& example : command.examples) text += roff(example) + '\n';
  return text + ".fi\n.RE\n";
}

}  // namespace

std::string man_page(const Outline& outline) {
  std::string text = kManOpening;
  for (const Command& command : outline) text += man_section(command);
  return text + kManClosing;
}

}  // namespace gpuqual::manual
