#include "runner/bundle/this_machine.hpp"

#include <fmt/format.h>
#include <pwd.h>
#include <re2/re2.h>
#include <unistd.h>

#include <array>
#include <cstdlib>

#include "core/base/files.hpp"
#include "core/base/text.hpp"
#include "runner/supervisor/kernel_log_file.hpp"
#include "runner/supervisor/tool_output.hpp"

namespace gpuqual::bundle {
namespace {

std::optional<std::string> captured_from(const char* file, const char* regex) {
  std::string value;
  if (!RE2::PartialMatch(read_text(file).value_or(""), regex, &value)) return std::nullopt;
  return value;
}

TextMap whole_environment() {
  TextMap variables;
  for (char** entry = environ; *entry != nullptr; ++entry) {
    const std::string_view text = *entry;
    const size_t equals = text.find('=');
    if (equals != text.npos) variables.emplace(text.substr(0, equals), text.substr(equals + 1));
  }
  return variables;
}

bool is_gpu_variable(const std::string& name) {
  static const RE2 kName(
      "(HSA|HSAKMT|HIP|HIPBLASLT|HCC|ROC|ROCR|ROCM|ROCP|ROCPROF|ROCBLAS|ROCFFT|TENSILE|MIOPEN|AMD|"
      "AMDGPU|GPU|NCCL|RCCL|CUDA|OMPX|LIBOMPTARGET|PYTORCH|TORCH_NCCL|TORCH_BLAS)_.*");
  return RE2::FullMatch(name, kName);
}

std::filesystem::path rocm_folder() {
  const char* chosen = std::getenv("ROCM_PATH");
  return chosen != nullptr ? chosen : "/opt/rocm";
}

}  // namespace

std::string this_host() {
  std::array<char, 256> name{};
  gethostname(name.data(), name.size() - 1);
  return name.data();
}

std::optional<std::string> operating_system() {
  return captured_from("/etc/os-release", R"re((?m)^PRETTY_NAME="?([^"\n]+))re");
}

std::optional<std::string> cpu_model() {
  return captured_from("/proc/cpuinfo", R"((?m)^model name\s*: (.+))");
}

std::optional<std::string> installed_rocm_version() {
  return read_text(rocm_folder() / ".info/version");
}

std::string gpu_environment() {
  std::string text;
  for (const auto& [name, value] : whole_environment()) {
    if (!is_gpu_variable(name)) continue;
    text += names_a_secret(name) ? name + " is set, and withheld\n"
                                 : fmt::format("{}={}\n", name, value);
  }
  return printable(text);
}

std::string rocminfo_output() {
  constexpr Seconds kPatience = 30s;
  for (const std::string& program :
       {(rocm_folder() / "bin/rocminfo").string(), std::string("rocminfo")}) {
    if (const auto output = run_tool({program, "--support"}, kPatience)) {
      std::string text = output->text;
      RE2::GlobalReplace(&text, R"(\x{fffd}\[\d+m)", "");  // what is left of its colours
      return output->exit ? text : text + "rocminfo did not finish.\n";
    }
  }
  return "rocminfo is not installed.\n";
}

std::string kernel_log_text(bool only_of_gpus) {
  constexpr int kMostBatches = 64;  // a log that is being flooded has no end
  static const RE2 kRecord(R"(\d+,\d+,(\d+),[^;]*;(.*))", RE2::Latin1);
  static const RE2 kOfGpus(
      R"((?i)amdgpu|kfd|drm|NVRM|pci|iommu|AMD-Vi|DMAR|Hardware Error|\+0x\w+/0x|blocked for more|)"
      R"(BUG: |Oops: |WARNING: |</TASK>|\[ end trace)",
      RE2::Latin1);
  KernelLogFile file;
  std::string text;
  for (int batch = 0; batch < kMostBatches; ++batch) {
    const std::string records = file.read_records();
    if (records.empty()) break;
    for (const std::string& record : split(records, "\n")) {
      uint64_t microseconds = 0;
      std::string message;
      if (!RE2::FullMatch(record, kRecord, &microseconds, &message)) continue;
      if (only_of_gpus && !RE2::PartialMatch(message, kOfGpus)) continue;
      text += fmt::format("[{:5}.{:06}] {}\n", microseconds / 1'000'000, microseconds % 1'000'000,
                          message);
    }
  }
  if (file.why_unread()) text += "dmesg: " + *file.why_unread() + '\n';
  return printable(text);
}

void teach_this_machine(Redactor& redactor) {
  redactor.add(Private::kHost, this_host());
  if (const passwd* user = getpwuid(geteuid())) redactor.add(Private::kUser, user->pw_name);
  constexpr uint64_t kFirstPerson = 1000;
  for (const std::string& entry : split(read_text("/etc/passwd").value_or(""), "\n")) {
    const std::vector<std::string> fields = split(entry, ":");
    if (fields.size() > 2 && parse_number(fields[2]) >= kFirstPerson) {
      redactor.add(Private::kUser, fields[0]);
    }
  }
  for (const auto& [name, value] : whole_environment()) {
    if (names_a_secret(name)) redactor.add(Private::kSecret, value);
    if (name == "USER" || name == "LOGNAME" || name.ends_with("_USER")) {
      redactor.add(Private::kUser, value);
    }
    if (name == "HOSTNAME" || name == "SLURMD_NODENAME" || name == "SLURM_SUBMIT_HOST") {
      redactor.add(Private::kHost, value);
    }
    if (name == "HOME") redactor.learn(value);
    if (is_gpu_variable(name)) redactor.learn_opaque_words(value);
  }
}

}  // namespace gpuqual::bundle
