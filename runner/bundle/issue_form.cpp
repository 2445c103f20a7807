#include "runner/bundle/issue_form.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <sstream>

#include "core/base/json.hpp"
#include "core/base/text.hpp"
#include "reports/formats.hpp"

namespace gpuqual::bundle {
namespace {

// Indented, so that Markdown takes nothing in it for markup.
std::string verbatim(const std::string& text) {
  std::string block;
  std::istringstream lines(trimmed(text));
  for (std::string line; std::getline(lines, line);) {
    block += line.empty() ? "\n" : "    " + line + '\n';
  }
  return block;
}

std::string listed(const TextMap& map) {
  return join(
      texts_of(map, [](const auto& name, const auto& value) { return name + ' ' + value; }));
}

std::string problem_text(const FormFacts& facts) {
  std::ostringstream summary;
  if (facts.run) write_summary(*facts.run, summary);
  return facts.conclusion + "\n\n" + summary.str();
}

std::string gpus_text(const Run& run) {
  std::string text;
  for (const Gpu& gpu : run.node.gpus) {
    text +=
        fmt::format("GPU {} at {}: {} ({}, {})\n", gpu.index, gpu.pci, gpu.name, gpu.sku, gpu.gfx);
    const Json fields = gpu;
    for (const char* key : {"serial", "part_number", "slot", "unique_id"}) {
      const Json value = fields.value(key, Json());
      if (value.is_string() && !value.get<std::string>().empty()) {
        text += fmt::format("  {}: {}\n", key, value.get<std::string>());
      }
    }
    if (!gpu.firmware.empty()) text += "  firmware: " + listed(gpu.firmware) + '\n';
  }
  return text;
}

// HIP gives 5.2.21153 as 50221153.
std::string versions_text(TextMap versions) {
  const auto hip = versions.find("hip");
  const auto number = hip == versions.end() ? std::nullopt : parse_number(hip->second);
  if (number >= 10'000'000U) {
    hip->second =
        fmt::format("{}.{}.{}", *number / 10'000'000, *number / 100'000 % 100, *number % 100'000);
  }
  return listed(versions);
}

std::string steps_text(const Run& run) {
  constexpr size_t kMostCommands = 4;
  std::vector<std::string> commands = {run.start.command};
  for (const Result& result : run.results) {
    if (is_failure(result.status) && result.repeat && commands.size() < kMostCommands &&
        std::ranges::count(commands, *result.repeat) == 0) {
      commands.push_back(*result.repeat);
    }
  }
  return join(commands, "\n");
}

}  // namespace

std::string issue_form(const FormFacts& facts) {
  std::string text;
  const auto answer = [&](const char* heading, const std::string& body) {
    text += fmt::format("### {}\n\n{}\n", heading,
                        verbatim(trimmed(body).empty() ? "not known" : body));
  };
  const auto of_this_machine = [&](const std::optional<std::string>& fact) {
    if (!fact) return std::string();
    return *fact + (facts.is_from_here ? "\n" : " (where the bundle was made, not the run)\n");
  };
  const Run none;
  const Run& run = facts.run ? *facts.run : none;
  const Json host = Json(Event{0, run.node}).value("host", Json::object());
  const auto of_host = [&](const char* key, const std::optional<std::string>& otherwise) {
    const Json value = host.value(key, Json());
    return value.is_string() ? value.get<std::string>() + '\n' : of_this_machine(otherwise);
  };
  const std::string machine =
      join(split(of_host("model", std::nullopt) + of_host("serial", std::nullopt), "\n"));

  answer("Problem Description", problem_text(facts));
  answer("Operating System", of_host("os", facts.os));
  answer("CPU", of_host("cpu", facts.cpu));
  answer("GPU", gpus_text(run));
  answer("ROCm Version", of_this_machine(facts.rocm) + versions_text(run.versions));
  answer("Steps to Reproduce", steps_text(run));
  answer("Additional Information",
         fmt::format("gpuqual {}, started {}, in {}\nMachine: {}\nKernel command line: {}\n"
                     "amdgpu parameters: {}\n\nGPU variables when the bundle was made:\n{}",
                     run.start.version, run.start.started, facts.run_folder,
                     machine.empty() ? "not known" : machine,
                     run.node.kernel_command_line.value_or("not known"),
                     listed(run.node.amdgpu_parameters),
                     facts.environment.empty() ? "none" : facts.environment));
  answer("Files", join(facts.files, "\n"));
  if (!facts.left_out.empty()) answer("Left out", join(facts.left_out, "\n"));
  return printable(text);
}

}  // namespace gpuqual::bundle
